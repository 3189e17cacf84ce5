status:
  GatewayClass steerway: {conditions: {Accepted: True Accepted}, supportedFeatures: (48 features a443a96b)}
  Gateway default/edge:
    addresses: []
    conditions:
      Accepted: True ListenersNotValid
      Accepted message: "all listeners are served except twice-a, twice-b"
      Programmed: True Programmed
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: tcp
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: TCPRoute}]
      - name: udp
        attachedRoutes: 2
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: UDPRoute}]
      - name: no-route
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: UDPRoute}]
      - name: twice-a
        attachedRoutes: 0
        conditions:
          Accepted: False ProtocolConflict
          Accepted message: "another listener has the port 55, and their protocols cannot share one"
          Conflicted: True ProtocolConflict
          Conflicted message: "another listener has the port 55, and their protocols cannot share one"
          Programmed: False ProtocolConflict
          Programmed message: "another listener has the port 55, and their protocols cannot share one"
          ResolvedRefs: True ResolvedRefs
        supportedKinds: [{group: gateway.networking.k8s.io, kind: UDPRoute}]
      - name: twice-b
        attachedRoutes: 0
        conditions:
          Accepted: False ProtocolConflict
          Accepted message: "another listener has the port 55, and their protocols cannot share one"
          Conflicted: True ProtocolConflict
          Conflicted message: "another listener has the port 55, and their protocols cannot share one"
          Programmed: False ProtocolConflict
          Programmed message: "another listener has the port 55, and their protocols cannot share one"
          ResolvedRefs: True ResolvedRefs
        supportedKinds: [{group: gateway.networking.k8s.io, kind: UDPRoute}]
      - name: needs-tls
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: UDPRoute}]
  UDPRoute default/needs-tls:
    parents:
      - parentRef: {name: edge, sectionName: needs-tls}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
  UDPRoute default/newer:
    parents:
      - parentRef: {name: edge, sectionName: udp}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
  UDPRoute default/oldest:
    parents:
      - parentRef: {name: edge, sectionName: udp}
        conditions:
          Accepted: True Accepted
          ResolvedRefs: False BackendNotFound
          ResolvedRefs message: the Service default/dns has no UDP port 9153
        controllerName: steerway/gateway
  UDPRoute default/wrong-listener:
    parents:
      - parentRef: {name: edge, sectionName: tcp}
        conditions:
          Accepted: False NotAllowedByListeners
          Accepted message: no listener of the Gateway default/edge that the route names allows this kind of route
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
