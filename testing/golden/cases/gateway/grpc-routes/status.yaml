status:
  GatewayClass steerway: {supportedFeatures: (47 features 3237e5a0), conditions: {Accepted: True Accepted}}
  Gateway default/edge:
    addresses: []
    conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
    listeners:
      - name: http
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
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
