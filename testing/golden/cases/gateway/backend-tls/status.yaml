status:
  BackendTLSPolicy default/port:
    ancestors:
      - ancestorRef: {group: gateway.networking.k8s.io, kind: Gateway, namespace: default, name: edge}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
  BackendTLSPolicy default/whole:
    ancestors:
      - ancestorRef: {group: gateway.networking.k8s.io, kind: Gateway, namespace: default, name: edge}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
  GatewayClass steerway: {supportedFeatures: (47 features 3237e5a0), conditions: {Accepted: True Accepted}}
  Gateway default/edge:
    addresses: []
    conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
    listeners:
      - name: http
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
      - name: passthrough
        supportedKinds: [{group: gateway.networking.k8s.io, kind: TLSRoute}]
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
      - name: tcp
        supportedKinds: [{group: gateway.networking.k8s.io, kind: TCPRoute}]
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
  HTTPRoute default/web:
    parents:
      - parentRef: {name: edge}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
  TCPRoute default/web:
    parents:
      - parentRef: {name: edge}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
  TLSRoute default/web:
    parents:
      - parentRef: {name: edge}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
--- # step 2
status:
  Gateway default/edge:
    addresses: []
    conditions:
      Accepted: True Accepted
      Programmed: True Programmed
      ResolvedRefs: False InvalidClientCertificateRef
      ResolvedRefs message: "the Secret default/client cannot be used: there is none of that name and the type kubernetes.io/tls"
    listeners:
      - name: http
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
      - name: passthrough
        supportedKinds: [{group: gateway.networking.k8s.io, kind: TLSRoute}]
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
      - name: tcp
        supportedKinds: [{group: gateway.networking.k8s.io, kind: TCPRoute}]
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
  BackendTLSPolicy default/port: (removed)
--- # step 3
status:
  BackendTLSPolicy default/whole: (removed)
