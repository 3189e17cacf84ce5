status:
  GatewayClass steerway: {supportedFeatures: (47 features 3237e5a0), conditions: {Accepted: True Accepted}}
  Gateway default/edge:
    addresses: []
    conditions:
      Accepted: True Accepted
      Programmed: True Programmed
      ResolvedRefs: False ListenersNotResolved
      ResolvedRefs message: the listener grpc has a reference that does not resolve
    listeners:
      - name: same
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
      - name: all
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
        attachedRoutes: 2
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
      - name: selected
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
      - name: grpc
        supportedKinds: [{group: gateway.networking.k8s.io, kind: GRPCRoute}]
        attachedRoutes: 0
        conditions:
          Accepted: True Accepted
          Programmed: True Programmed
          ResolvedRefs: False InvalidRouteKinds
          ResolvedRefs message: a listener of the protocol HTTP cannot take a TCPRoute
  HTTPRoute default/own:
    parents:
      - {parentRef: {name: not-ours}, controllerName: example.com/other, conditions: {}}
      - parentRef: {group: gateway.networking.k8s.io, kind: Gateway, name: edge, sectionName: same}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
      - parentRef: {name: edge, port: 82}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
      - parentRef: {name: edge, sectionName: same, port: 82}
        conditions:
          Accepted: False NoMatchingParent
          Accepted message: no listener of the Gateway default/edge has that sectionName and port
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
      - parentRef: {name: edge, sectionName: grpc}
        conditions:
          Accepted: False NotAllowedByListeners
          Accepted message: no listener of the Gateway default/edge that it names takes this kind of route
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
  HTTPRoute other/web:
    parents:
      - parentRef: {namespace: default, name: edge, sectionName: selected}
        conditions:
          Accepted: False NotAllowedByListeners
          Accepted message: "no listener of the Gateway default/edge that it names takes routes from this namespace; see its allowedRoutes"
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
  HTTPRoute team/web:
    parents:
      - parentRef: {namespace: default, name: edge}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
--- # step 2
status:
  HTTPRoute other/web:
    parents:
      - parentRef: {namespace: default, name: edge, sectionName: selected}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
