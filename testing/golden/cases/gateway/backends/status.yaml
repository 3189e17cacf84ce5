status:
  GatewayClass steerway: {conditions: {Accepted: True Accepted}, supportedFeatures: (48 features a443a96b)}
  Gateway default/edge:
    addresses: []
    conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
    listeners:
      - name: http
        attachedRoutes: 5
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  HTTPRoute default/external:
    parents:
      - parentRef: {name: edge}
        conditions:
          Accepted: True Accepted
          ResolvedRefs: False InvalidKind
          ResolvedRefs message: "the Service default/external is an ExternalName, which could lead anywhere without a grant"
        controllerName: steerway/gateway
  HTTPRoute default/kind:
    parents:
      - parentRef: {name: edge}
        conditions:
          Accepted: True Accepted
          ResolvedRefs: False InvalidKind
          ResolvedRefs message: "a backend cannot be a Bucket.example.com; use a Service"
        controllerName: steerway/gateway
  HTTPRoute default/missing:
    parents:
      - parentRef: {name: edge}
        conditions:
          Accepted: True Accepted
          ResolvedRefs: False BackendNotFound
          ResolvedRefs message: the Service default/missing does not exist
        controllerName: steerway/gateway
  HTTPRoute default/port:
    parents:
      - parentRef: {name: edge}
        conditions:
          Accepted: True Accepted
          ResolvedRefs: False BackendNotFound
          ResolvedRefs message: the Service default/web has no TCP port 3
        controllerName: steerway/gateway
  HTTPRoute default/weights:
    parents:
      - parentRef: {name: edge}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
--- # step 2
status:
  HTTPRoute default/missing:
    parents:
      - parentRef: {name: edge}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
