status:
  GatewayClass steerway: {conditions: {Accepted: True Accepted}, supportedFeatures: (48 features a443a96b)}
  Gateway default/edge:
    addresses: []
    conditions:
      Accepted: True ListenersNotValid
      Accepted message: "all listeners are served except same-host-1, same-host-2, http, tcp"
      Programmed: True Programmed
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: same-host-1
        attachedRoutes: 0
        conditions:
          Accepted: False HostnameConflict
          Accepted message: another listener has the port 80 and the same host name
          Conflicted: True HostnameConflict
          Conflicted message: another listener has the port 80 and the same host name
          Programmed: False HostnameConflict
          Programmed message: another listener has the port 80 and the same host name
          ResolvedRefs: True ResolvedRefs
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: same-host-2
        attachedRoutes: 0
        conditions:
          Accepted: False HostnameConflict
          Accepted message: another listener has the port 80 and the same host name
          Conflicted: True HostnameConflict
          Conflicted message: another listener has the port 80 and the same host name
          Programmed: False HostnameConflict
          Programmed message: another listener has the port 80 and the same host name
          ResolvedRefs: True ResolvedRefs
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: other-host
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: http
        attachedRoutes: 0
        conditions:
          Accepted: False ProtocolConflict
          Accepted message: "another listener has the port 81, and their protocols cannot share one"
          Conflicted: True ProtocolConflict
          Conflicted message: "another listener has the port 81, and their protocols cannot share one"
          Programmed: False ProtocolConflict
          Programmed message: "another listener has the port 81, and their protocols cannot share one"
          ResolvedRefs: True ResolvedRefs
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: tcp
        attachedRoutes: 0
        conditions:
          Accepted: False ProtocolConflict
          Accepted message: "another listener has the port 81, and their protocols cannot share one"
          Conflicted: True ProtocolConflict
          Conflicted message: "another listener has the port 81, and their protocols cannot share one"
          Programmed: False ProtocolConflict
          Programmed message: "another listener has the port 81, and their protocols cannot share one"
          ResolvedRefs: True ResolvedRefs
        supportedKinds: [{group: gateway.networking.k8s.io, kind: TCPRoute}]
      - name: https
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: passthrough
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: TLSRoute}]
