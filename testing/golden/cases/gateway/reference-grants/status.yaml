status:
  GatewayClass steerway: {conditions: {Accepted: True Accepted}, supportedFeatures: (48 features a443a96b)}
  Gateway default/edge:
    addresses: []
    conditions:
      Accepted: True ListenersNotValid
      Accepted message: all listeners are served except https
      Programmed: True Programmed
      ResolvedRefs: False ListenersNotResolved
      ResolvedRefs message: the listener https has a reference that does not resolve
    listeners:
      - name: http
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: https
        attachedRoutes: 0
        conditions:
          Accepted: False NoValidCACertificate
          Accepted message: "the ConfigMap other/ca is in another namespace; add a ReferenceGrant there, from Gateway in default"
          Programmed: False Invalid
          Programmed message: "the ConfigMap other/ca is in another namespace; add a ReferenceGrant there, from Gateway in default"
          ResolvedRefs: False RefNotPermitted
          ResolvedRefs message: "the Secret other/tls is in another namespace; add a ReferenceGrant there, from Gateway in default"
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  HTTPRoute default/web:
    parents:
      - parentRef: {name: edge, sectionName: http}
        conditions:
          Accepted: True Accepted
          ResolvedRefs: False RefNotPermitted
          ResolvedRefs message: "the Service other/web is in another namespace; add a ReferenceGrant there, from HTTPRoute in default"
        controllerName: steerway/gateway
--- # step 2
status:
  Gateway default/edge:
    addresses: []
    conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
    listeners:
      - name: http
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: https
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  HTTPRoute default/web:
    parents:
      - parentRef: {name: edge, sectionName: http}
        conditions:
          Accepted: True Accepted
          ResolvedRefs: False RefNotPermitted
          ResolvedRefs message: "the Service other/not-granted is in another namespace; add a ReferenceGrant there, from HTTPRoute in default"
        controllerName: steerway/gateway
--- # step 3
status:
  HTTPRoute default/web:
    parents:
      - parentRef: {name: edge, sectionName: http}
        conditions:
          Accepted: True Accepted
          ResolvedRefs: False RefNotPermitted
          ResolvedRefs message: "the Service other/web is in another namespace; add a ReferenceGrant there, from HTTPRoute in default"
        controllerName: steerway/gateway
