status:
  BackendTLSPolicy default/conflicted:
    ancestors:
      - ancestorRef: {name: edge, group: gateway.networking.k8s.io, kind: Gateway, namespace: default}
        conditions:
          Accepted: False Conflicted
          Accepted message: the older BackendTLSPolicy default/partly targets the Service default/web
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
  BackendTLSPolicy default/kind:
    ancestors:
      - ancestorRef: {name: edge, group: gateway.networking.k8s.io, kind: Gateway, namespace: default}
        conditions:
          Accepted: False NoValidCACertificate
          Accepted message: "a CA cannot be a Secret; use a ConfigMap with the key ca.crt"
          ResolvedRefs: False InvalidKind
          ResolvedRefs message: "a CA cannot be a Secret; use a ConfigMap with the key ca.crt"
        controllerName: steerway/gateway
  BackendTLSPolicy default/missing:
    ancestors:
      - ancestorRef: {name: edge, group: gateway.networking.k8s.io, kind: Gateway, namespace: default}
        conditions:
          Accepted: False NoValidCACertificate
          Accepted message: "the ConfigMap default/missing cannot be used: it does not exist"
          ResolvedRefs: False InvalidCACertificateRef
          ResolvedRefs message: "the ConfigMap default/missing cannot be used: it does not exist"
        controllerName: steerway/gateway
  BackendTLSPolicy default/no-such-port:
    ancestors:
      - ancestorRef: {name: edge, group: gateway.networking.k8s.io, kind: Gateway, namespace: default}
        conditions:
          Accepted: False TargetNotFound
          Accepted message: "the Service default/web does not exist, or has no port of that name"
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
  BackendTLSPolicy default/partly:
    ancestors:
      - ancestorRef: {name: edge, group: gateway.networking.k8s.io, kind: Gateway, namespace: default}
        conditions:
          Accepted: True Accepted
          ResolvedRefs: False InvalidCACertificateRef
          ResolvedRefs message: "the ConfigMap default/missing cannot be used: it does not exist"
        controllerName: steerway/gateway
  BackendTLSPolicy default/system:
    ancestors:
      - ancestorRef: {name: edge, group: gateway.networking.k8s.io, kind: Gateway, namespace: default}
        conditions:
          Accepted: False Invalid
          Accepted message: "wellKnownCACertificates `example.com/other` is not known; write System, or use caCertificateRefs"
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
  GatewayClass steerway: {conditions: {Accepted: True Accepted}, supportedFeatures: (48 features a443a96b)}
  Gateway default/edge:
    addresses: []
    conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
    listeners:
      - name: http
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  HTTPRoute default/web:
    parents:
      - parentRef: {name: edge}
        conditions:
          Accepted: True Accepted
          ResolvedRefs: False UnsupportedProtocol
          ResolvedRefs message: "the BackendTLSPolicy default/missing of the Service default/web is not valid: the ConfigMap default/missing cannot be used: it does not exist"
        controllerName: steerway/gateway
      - parentRef: {name: web, group: "", kind: Service, port: 1}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
