status:
  GatewayClass steerway: {conditions: {Accepted: True Accepted}, supportedFeatures: (48 features a443a96b)}
  Gateway default/edge:
    addresses: []
    conditions:
      Accepted: True ListenersNotValid
      Accepted message: all listeners are served except blog
      Programmed: True Programmed
      ResolvedRefs: False ListenersNotResolved
      ResolvedRefs message: the listener blog has a reference that does not resolve
    listeners:
      - name: wildcard
        attachedRoutes: 1
        conditions:
          Accepted: True Accepted
          OverlappingTLSConfig: True OverlappingHostnames
          OverlappingTLSConfig message: another listener of its port takes some of the same hosts
          Programmed: True Programmed
          ResolvedRefs: True ResolvedRefs
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: shop
        attachedRoutes: 1
        conditions:
          Accepted: True Accepted
          OverlappingTLSConfig: True OverlappingHostnames
          OverlappingTLSConfig message: another listener of its port takes some of the same hosts
          Programmed: True Programmed
          ResolvedRefs: True ResolvedRefs
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: blog
        attachedRoutes: 1
        conditions:
          Accepted: True Accepted
          Programmed: False Invalid
          Programmed message: "the Secret default/blog cannot be used: there is none of that name and the type kubernetes.io/tls"
          ResolvedRefs: False InvalidCertificateRef
          ResolvedRefs message: "the Secret default/blog cannot be used: there is none of that name and the type kubernetes.io/tls"
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  HTTPRoute default/web:
    parents:
      - parentRef: {name: edge}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
--- # step 2
status:
  Gateway default/edge:
    addresses: []
    conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
    listeners:
      - name: wildcard
        attachedRoutes: 1
        conditions:
          Accepted: True Accepted
          OverlappingTLSConfig: True OverlappingHostnames
          OverlappingTLSConfig message: another listener of its port takes some of the same hosts
          Programmed: True Programmed
          ResolvedRefs: True ResolvedRefs
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: shop
        attachedRoutes: 1
        conditions:
          Accepted: True Accepted
          OverlappingTLSConfig: True OverlappingHostnames
          OverlappingTLSConfig message: another listener of its port takes some of the same hosts
          Programmed: True Programmed
          ResolvedRefs: True ResolvedRefs
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: blog
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
