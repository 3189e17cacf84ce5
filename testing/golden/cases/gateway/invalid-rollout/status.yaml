status:
  GatewayClass steerway: {conditions: {Accepted: True Accepted}, supportedFeatures: (48 features a443a96b)}
  Gateway default/edge:
    addresses: []
    conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  ListenerPolicy default/falling:
    ancestors:
      - ancestorRef: {name: edge, group: gateway.networking.k8s.io, kind: Gateway, namespace: default}
        conditions:
          Accepted: False Invalid
          Accepted message: "it is ignored, but for a rollout with the default stages: in `rollout`: a rollout cannot have these stages; write rising percentages from 1 to 99, as in [10, 50]"
        controllerName: steerway/gateway
  ListenerPolicy default/of-a-listener:
    ancestors:
      - ancestorRef: {name: edge, group: gateway.networking.k8s.io, kind: Gateway, namespace: default}
        conditions:
          Accepted: False Invalid
          Accepted message: "it is ignored, but for a rollout with the default stages: `rollout` is for a whole Gateway; put it in a policy without a sectionName"
        controllerName: steerway/gateway
