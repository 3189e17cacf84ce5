status:
  GatewayClass steerway: {conditions: {Accepted: True Accepted}, supportedFeatures: (48 features a443a96b)}
  Gateway default/edge:
    addresses: []
    conditions:
      Accepted: True ListenersNotValid
      Accepted message: "all listeners are served except wrong-kind, damaged, no-key, no-references"
      InsecureFrontendValidationMode: True ConfigurationChanged
      InsecureFrontendValidationMode message: clients can connect without a valid certificate
      Programmed: True Programmed
      ResolvedRefs: False ListenersNotResolved
      ResolvedRefs message: the listener optional has a reference that does not resolve
    listeners:
      - name: default
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: optional
        attachedRoutes: 0
        conditions:
          Accepted: True Accepted
          Programmed: True Programmed
          ResolvedRefs: False InvalidCACertificateRef
          ResolvedRefs message: "the ConfigMap default/missing cannot be used: it does not exist"
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: none
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: wrong-kind
        attachedRoutes: 0
        conditions:
          Accepted: False NoValidCACertificate
          Accepted message: "a CA cannot be a Secret; use a ConfigMap with the key ca.crt"
          Programmed: False Invalid
          Programmed message: "a CA cannot be a Secret; use a ConfigMap with the key ca.crt"
          ResolvedRefs: False InvalidCACertificateKind
          ResolvedRefs message: "a CA cannot be a Secret; use a ConfigMap with the key ca.crt"
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: damaged
        attachedRoutes: 0
        conditions:
          Accepted: False NoValidCACertificate
          Accepted message: "the ConfigMap default/damaged cannot be used: ca.crt: this holds no certificate, or a damaged one; use PEM, with blocks that begin `-----BEGIN CERTIFICATE-----`"
          Programmed: False Invalid
          Programmed message: "the ConfigMap default/damaged cannot be used: ca.crt: this holds no certificate, or a damaged one; use PEM, with blocks that begin `-----BEGIN CERTIFICATE-----`"
          ResolvedRefs: False InvalidCACertificateRef
          ResolvedRefs message: "the ConfigMap default/damaged cannot be used: ca.crt: this holds no certificate, or a damaged one; use PEM, with blocks that begin `-----BEGIN CERTIFICATE-----`"
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: no-key
        attachedRoutes: 0
        conditions:
          Accepted: False NoValidCACertificate
          Accepted message: "the ConfigMap default/no-key cannot be used: it has no key ca.crt"
          Programmed: False Invalid
          Programmed message: "the ConfigMap default/no-key cannot be used: it has no key ca.crt"
          ResolvedRefs: False InvalidCACertificateRef
          ResolvedRefs message: "the ConfigMap default/no-key cannot be used: it has no key ca.crt"
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: no-references
        attachedRoutes: 0
        conditions:
          Accepted: False NoValidCACertificate
          Accepted message: no CA is named for its clients
          Programmed: False Invalid
          Programmed message: no CA is named for its clients
          ResolvedRefs: True ResolvedRefs
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
