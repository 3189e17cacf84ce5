status:
  GatewayClass steerway: {conditions: {Accepted: True Accepted}, supportedFeatures: (48 features a443a96b)}
  Gateway default/closed:
    addresses: []
    conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  Gateway default/edge:
    addresses: []
    attachedListenerSets: 1
    conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
    listeners:
      - name: shop
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  HTTPRoute default/web:
    parents:
      - parentRef: {name: older, kind: ListenerSet, sectionName: blog}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
      - parentRef: {name: of-closed, kind: ListenerSet}
        conditions:
          Accepted: False NoMatchingParent
          Accepted message: the ListenerSet default/of-closed is not accepted by its Gateway
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
  ListenerSet default/newer:
    conditions:
      Accepted: False ListenersNotValid
      Accepted message: none of its listeners can be served
      Programmed: False ListenersNotValid
      Programmed message: none of its listeners can be served
    listeners:
      - name: blog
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
      - name: tcp
        attachedRoutes: 0
        conditions:
          Accepted: False ProtocolConflict
          Accepted message: "another listener has the port 80, and their protocols cannot share one"
          Conflicted: True ProtocolConflict
          Conflicted message: "another listener has the port 80, and their protocols cannot share one"
          Programmed: False ProtocolConflict
          Programmed message: "another listener has the port 80, and their protocols cannot share one"
          ResolvedRefs: True ResolvedRefs
        supportedKinds: [{group: gateway.networking.k8s.io, kind: TCPRoute}]
  ListenerSet default/of-closed:
    conditions:
      Accepted: False NotAllowed
      Accepted message: the allowedListeners of the Gateway default/closed leave out the namespace default
      Programmed: False NotAllowed
      Programmed message: the allowedListeners of the Gateway default/closed leave out the namespace default
    listeners: []
  ListenerSet default/older:
    conditions:
      Accepted: True ListenersNotValid
      Accepted message: all listeners are served except shop
      Programmed: True Programmed
    listeners:
      - name: blog
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: shop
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
  ListenerSet other/not-allowed:
    conditions:
      Accepted: False NotAllowed
      Accepted message: the allowedListeners of the Gateway default/edge leave out the namespace other
      Programmed: False NotAllowed
      Programmed message: the allowedListeners of the Gateway default/edge leave out the namespace other
    listeners: []
