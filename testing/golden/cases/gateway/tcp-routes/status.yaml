status:
  GatewayClass steerway: {supportedFeatures: (47 features 3237e5a0), conditions: {Accepted: True Accepted}}
  Gateway default/edge:
    addresses: []
    conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
    listeners:
      - name: db
        supportedKinds: [{group: gateway.networking.k8s.io, kind: TCPRoute}]
        attachedRoutes: 2
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
      - name: unused
        supportedKinds: [{group: gateway.networking.k8s.io, kind: TCPRoute}]
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
  HTTPRoute default/wrong-kind:
    parents:
      - parentRef: {name: edge}
        conditions:
          Accepted: False NotAllowedByListeners
          Accepted message: no listener of the Gateway default/edge that it names takes this kind of route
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
        supportedKinds: [{group: gateway.networking.k8s.io, kind: TCPRoute}]
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
      - name: unused
        supportedKinds: [{group: gateway.networking.k8s.io, kind: TCPRoute}]
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
  TCPRoute default/older: (removed)
