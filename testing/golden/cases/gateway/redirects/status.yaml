status:
  GatewayClass steerway: {conditions: {Accepted: True Accepted}, supportedFeatures: (48 features a443a96b)}
  Gateway default/edge:
    addresses: []
    conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
    listeners:
      - name: http
        attachedRoutes: 2
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: other
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: https
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  HTTPRoute default/on-all:
    parents:
      - parentRef: {name: edge}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
  HTTPRoute default/paths:
    parents:
      - parentRef: {name: edge, sectionName: http}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
