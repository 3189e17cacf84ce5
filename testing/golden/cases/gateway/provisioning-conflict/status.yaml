events:
  Gateway default/edge:
    - reason: ProvisioningFailed
      note: "there is already a ServiceAccount edge-steerway that is not ours; delete it, or give the Gateway another name"
status:
  GatewayClass steerway: {conditions: {Accepted: True Accepted}, supportedFeatures: (48 features a443a96b)}
  Gateway default/edge:
    addresses: []
    conditions:
      Accepted: True Accepted
      Programmed: False Pending
      Programmed message: "its Service default/edge-steerway has not been created; if this lasts, the Gateway's Events say why"
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
