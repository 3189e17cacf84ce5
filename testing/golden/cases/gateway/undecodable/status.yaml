status:
  BackendTLSPolicy default/broken:
    ancestors:
      - ancestorRef: {name: edge, group: gateway.networking.k8s.io, kind: Gateway, namespace: default}
        conditions:
          Accepted: False Invalid
          Accepted message: "its spec does not fit Gateway API 1.6: invalid type: string \"none\", expected struct Validation at line 1 column 100"
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
  GatewayClass broken:
    conditions:
      Accepted: False Invalid
      Accepted message: "its spec does not fit Gateway API 1.6: invalid type: string \"text\", expected struct ObjectRef at line 1 column 59"
    supportedFeatures: (48 features a443a96b)
  GatewayClass steerway: {conditions: {Accepted: True Accepted}, supportedFeatures: (48 features a443a96b)}
  Gateway default/broken:
    addresses: []
    conditions:
      Accepted: False Invalid
      Accepted message: "its spec does not fit Gateway API 1.6: invalid type: string \"eighty\", expected u16 at line 1 column 74"
      Programmed: False Invalid
      Programmed message: "its spec does not fit Gateway API 1.6: invalid type: string \"eighty\", expected u16 at line 1 column 74"
      ResolvedRefs: True ResolvedRefs
    listeners: []
  Gateway default/edge:
    addresses: []
    attachedListenerSets: 0
    conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
    listeners:
      - name: http
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  HTTPRoute default/hostnames:
    parents:
      - parentRef: {name: edge}
        conditions:
          Accepted: False UnsupportedValue
          Accepted message: "Dropped Rule 1: its spec does not fit Gateway API 1.6: invalid type: sequence, expected a string at line 1 column 64"
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
  HTTPRoute default/one-rule:
    parents:
      - parentRef: {name: edge}
        conditions:
          Accepted: True Accepted
          PartiallyInvalid: True UnsupportedValue
          PartiallyInvalid message: "Dropped Rule 2: its spec does not fit Gateway API 1.6: invalid type: string \"none\", expected a sequence at line 1 column 176"
          ResolvedRefs: False UnsupportedProtocol
          ResolvedRefs message: "the BackendTLSPolicy default/broken of the Service default/web is not valid: its spec does not fit Gateway API 1.6: invalid type: string \"none\", expected struct Validation at line 1 column 100"
        controllerName: steerway/gateway
  ListenerSet default/broken:
    conditions:
      Accepted: False ListenersNotValid
      Accepted message: none of its listeners can be served
      Programmed: False ListenersNotValid
      Programmed message: none of its listeners can be served
    listeners:
      - name: shop
        attachedRoutes: 0
        conditions:
          Accepted: False Invalid
          Accepted message: "its spec does not fit Gateway API 1.6: invalid type: string \"all\", expected struct Allowed at line 1 column 136"
          Programmed: False Invalid
          Programmed message: "its spec does not fit Gateway API 1.6: invalid type: string \"all\", expected struct Allowed at line 1 column 136"
          ResolvedRefs: True ResolvedRefs
        supportedKinds: []
