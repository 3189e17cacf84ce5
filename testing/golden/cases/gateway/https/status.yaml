status:
  GatewayClass steerway: {supportedFeatures: (47 features 3237e5a0), conditions: {Accepted: True Accepted}}
  Gateway default/edge:
    addresses: []
    conditions:
      Accepted: True ListenersNotValid
      Accepted message: all listeners are served but blog
      Programmed: True Programmed
      ResolvedRefs: False ListenersNotResolved
      ResolvedRefs message: the listener blog has a reference that does not resolve
    listeners:
      - name: wildcard
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
        attachedRoutes: 1
        conditions:
          Accepted: True Accepted
          OverlappingTLSConfig: True OverlappingHostnames
          OverlappingTLSConfig message: another listener of its port takes some of the same hosts
          Programmed: True Programmed
          ResolvedRefs: True ResolvedRefs
      - name: shop
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
        attachedRoutes: 1
        conditions:
          Accepted: True Accepted
          OverlappingTLSConfig: True OverlappingHostnames
          OverlappingTLSConfig message: another listener of its port takes some of the same hosts
          Programmed: True Programmed
          ResolvedRefs: True ResolvedRefs
      - name: blog
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
        attachedRoutes: 1
        conditions:
          Accepted: True Accepted
          Programmed: False Invalid
          Programmed message: "the Secret default/blog cannot be used: there is none of that name and the type kubernetes.io/tls"
          ResolvedRefs: False InvalidCertificateRef
          ResolvedRefs message: "the Secret default/blog cannot be used: there is none of that name and the type kubernetes.io/tls"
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
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
        attachedRoutes: 1
        conditions:
          Accepted: True Accepted
          OverlappingTLSConfig: True OverlappingHostnames
          OverlappingTLSConfig message: another listener of its port takes some of the same hosts
          Programmed: True Programmed
          ResolvedRefs: True ResolvedRefs
      - name: shop
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
        attachedRoutes: 1
        conditions:
          Accepted: True Accepted
          OverlappingTLSConfig: True OverlappingHostnames
          OverlappingTLSConfig message: another listener of its port takes some of the same hosts
          Programmed: True Programmed
          ResolvedRefs: True ResolvedRefs
      - name: blog
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
