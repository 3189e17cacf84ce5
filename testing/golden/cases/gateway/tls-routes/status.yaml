status:
  GatewayClass steerway: {conditions: {Accepted: True Accepted}, supportedFeatures: (48 features a443a96b)}
  Gateway default/edge:
    addresses: []
    conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
    listeners:
      - name: passthrough
        attachedRoutes: 3
        conditions:
          Accepted: True Accepted
          OverlappingTLSConfig: True OverlappingHostnames
          OverlappingTLSConfig message: another listener of its port takes some of the same hosts
          Programmed: True Programmed
          ResolvedRefs: True ResolvedRefs
        supportedKinds: [{group: gateway.networking.k8s.io, kind: TLSRoute}]
      - name: terminate
        attachedRoutes: 1
        conditions:
          Accepted: True Accepted
          OverlappingTLSConfig: True OverlappingHostnames
          OverlappingTLSConfig message: another listener of its port takes some of the same hosts
          Programmed: True Programmed
          ResolvedRefs: True ResolvedRefs
        supportedKinds: [{group: gateway.networking.k8s.io, kind: TLSRoute}]
  TLSRoute default/newer:
    parents:
      - parentRef: {name: edge, sectionName: passthrough}
        conditions:
          Accepted: True Accepted
          ResolvedRefs: False BackendNotFound
          ResolvedRefs message: the Service default/missing does not exist
        controllerName: steerway/gateway
  TLSRoute default/no-backend:
    parents:
      - parentRef: {name: edge}
        conditions:
          Accepted: True Accepted
          ResolvedRefs: False BackendNotFound
          ResolvedRefs message: the Service default/missing does not exist
        controllerName: steerway/gateway
  TLSRoute default/older:
    parents:
      - parentRef: {name: edge}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
