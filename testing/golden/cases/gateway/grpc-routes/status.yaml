status:
  GatewayClass steerway: {conditions: {Accepted: True Accepted}, supportedFeatures: (48 features a443a96b)}
  Gateway default/edge:
    addresses: []
    conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
    listeners:
      - name: http
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  GRPCRoute default/api:
    parents:
      - parentRef: {name: edge}
        conditions:
          Accepted: True Accepted
          PartiallyInvalid: True UnsupportedValue
          PartiallyInvalid message: "Dropped Rule 4: a match of the type Glob is not supported"
          ResolvedRefs: False BackendNotFound
          ResolvedRefs message: the Service default/missing does not exist
        controllerName: steerway/gateway
