status:
  GatewayClass steerway: {conditions: {Accepted: True Accepted}, supportedFeatures: (48 features a443a96b)}
  Gateway default/edge:
    addresses: []
    conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
    listeners:
      - name: db
        attachedRoutes: 2
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: TCPRoute}]
      - name: unused
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: TCPRoute}]
  HTTPRoute default/wrong-kind:
    parents:
      - parentRef: {name: edge}
        conditions:
          Accepted: False NotAllowedByListeners
          Accepted message: no listener of the Gateway default/edge that the route names allows this kind of route
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
  TCPRoute default/newer:
    parents:
      - parentRef: {name: edge, sectionName: db}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
  TCPRoute default/older:
    parents:
      - parentRef: {name: edge, sectionName: db}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
--- # step 2
status:
  Gateway default/edge:
    addresses: []
    conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
    listeners:
      - name: db
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: TCPRoute}]
      - name: unused
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: TCPRoute}]
  TCPRoute default/older: (removed)
