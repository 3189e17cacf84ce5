status:
  GatewayClass steerway: {conditions: {Accepted: True Accepted}, supportedFeatures: (48 features a443a96b)}
  Gateway default/first:
    addresses: []
    conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
    listeners:
      - name: http
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  Gateway default/second:
    addresses: []
    conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  HTTPRoute default/web:
    parents:
      - parentRef: {name: first}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
--- # step 2
status:
  Gateway default/first:
    addresses: []
    conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  Gateway default/second:
    addresses: []
    conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
    listeners:
      - name: http
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  HTTPRoute default/web:
    parents:
      - parentRef: {name: second}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
--- # step 3
status:
  Gateway default/first: (removed)
--- # step 4
status:
  HTTPRoute default/web: {parents: []}
  GatewayClass steerway: (removed)
