status:
  GatewayClass ours: {conditions: {Accepted: True Accepted}, supportedFeatures: (48 features a443a96b)}
  GatewayClass with-parameters:
    conditions:
      Accepted: False InvalidParameters
      Accepted message: "parametersRef has no namespace; add that of the ConfigMap"
    supportedFeatures: (48 features a443a96b)
  Gateway default/by-hostname:
    addresses: []
    conditions:
      Accepted: False UnsupportedAddress
      Accepted message: "`edge.example.com` is not supported: give an address of the type IPAddress"
      Programmed: False Invalid
      Programmed message: "`edge.example.com` is not supported: give an address of the type IPAddress"
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        attachedRoutes: 0
        conditions:
          Accepted: True Accepted
          Programmed: False Invalid
          Programmed message: the Gateway is not accepted
          ResolvedRefs: True ResolvedRefs
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  Gateway default/ours:
    addresses: [{type: IPAddress, value: 192.0.2.1}, {type: IPAddress, value: 2001:db8::1}]
    conditions:
      Accepted: True Accepted
      Programmed: True Programmed
      ResolvedRefs: True ResolvedRefs
      example.com/Other: True Kept
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  Gateway default/refused-class:
    addresses: []
    conditions:
      Accepted: False InvalidParameters
      Accepted message: "the parameters of the GatewayClass with-parameters are not valid; its status says why"
      Programmed: False Invalid
      Programmed message: "the parameters of the GatewayClass with-parameters are not valid; its status says why"
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  Gateway default/with-parameters:
    addresses: []
    conditions:
      Accepted: False InvalidParameters
      Accepted message: "the ConfigMap default/a cannot be used: it does not exist; create it in a namespace that Steerway reads, or remove parametersRef"
      Programmed: False Invalid
      Programmed message: "the ConfigMap default/a cannot be used: it does not exist; create it in a namespace that Steerway reads, or remove parametersRef"
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
