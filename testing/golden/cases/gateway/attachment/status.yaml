status:
  GatewayClass steerway: {conditions: {Accepted: True Accepted}, supportedFeatures: (48 features a443a96b)}
  Gateway default/edge:
    addresses: []
    conditions:
      Accepted: True Accepted
      Programmed: True Programmed
      ResolvedRefs: False ListenersNotResolved
      ResolvedRefs message: the listener grpc has a reference that does not resolve
    listeners:
      - name: same
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: all
        attachedRoutes: 2
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: selected
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: grpc
        attachedRoutes: 0
        conditions:
          Accepted: True Accepted
          Programmed: True Programmed
          ResolvedRefs: False InvalidRouteKinds
          ResolvedRefs message: a listener of the protocol HTTP cannot take a TCPRoute
        supportedKinds: [{group: gateway.networking.k8s.io, kind: GRPCRoute}]
  HTTPRoute default/own:
    parents:
      - {parentRef: {name: not-ours}, conditions: {}, controllerName: example.com/other}
      - parentRef: {name: edge, group: gateway.networking.k8s.io, kind: Gateway, sectionName: same}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
      - parentRef: {name: edge, port: 82}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
      - parentRef: {name: edge, port: 82, sectionName: same}
        conditions:
          Accepted: False NoMatchingParent
          Accepted message: no listener of the Gateway default/edge has that sectionName and port
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
      - parentRef: {name: edge, sectionName: grpc}
        conditions:
          Accepted: False NotAllowedByListeners
          Accepted message: no listener of the Gateway default/edge that the route names allows this kind of route
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
  HTTPRoute other/web:
    parents:
      - parentRef: {name: edge, namespace: default, sectionName: selected}
        conditions:
          Accepted: False NotAllowedByListeners
          Accepted message: "no listener of the Gateway default/edge that the route names allows routes from this namespace; see its allowedRoutes"
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
  HTTPRoute team/web:
    parents:
      - parentRef: {name: edge, namespace: default}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
--- # step 2
status:
  HTTPRoute other/web:
    parents:
      - parentRef: {name: edge, namespace: default, sectionName: selected}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
