status:
  GatewayClass steerway: {conditions: {Accepted: True Accepted}, supportedFeatures: (48 features a443a96b)}
  Gateway default/edge:
    addresses: []
    conditions:
      Accepted: True ListenersNotValid
      Accepted message: "all listeners are served except sctp, admin-port, no-certificate, wrong-kind, mismatched"
      Programmed: True Programmed
      ResolvedRefs: False ListenersNotResolved
      ResolvedRefs message: the listener no-certificate has a reference that does not resolve
    listeners:
      - name: sctp
        attachedRoutes: 0
        conditions:
          Accepted: False UnsupportedProtocol
          Accepted message: "the protocol example.com/SCTP is not supported; use HTTP, HTTPS, TLS, TCP or UDP"
          Programmed: False Invalid
          Programmed message: "the protocol example.com/SCTP is not supported; use HTTP, HTTPS, TLS, TCP or UDP"
          ResolvedRefs: True ResolvedRefs
        supportedKinds: []
      - name: admin-port
        attachedRoutes: 0
        conditions:
          Accepted: False PortUnavailable
          Accepted message: "the port 18011 is not free for listeners; choose another"
          Programmed: False Invalid
          Programmed message: "the port 18011 is not free for listeners; choose another"
          ResolvedRefs: True ResolvedRefs
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: no-certificate
        attachedRoutes: 0
        conditions:
          Accepted: True Accepted
          OverlappingTLSConfig: True OverlappingHostnames
          OverlappingTLSConfig message: another listener of its port takes some of the same hosts
          Programmed: False Invalid
          Programmed message: "it has no certificate; add tls.certificateRefs"
          ResolvedRefs: False InvalidCertificateRef
          ResolvedRefs message: "it has no certificate; add tls.certificateRefs"
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: wrong-kind
        attachedRoutes: 0
        conditions:
          Accepted: True Accepted
          OverlappingTLSConfig: True OverlappingHostnames
          OverlappingTLSConfig message: another listener of its port takes some of the same hosts
          Programmed: False Invalid
          Programmed message: "a certificate cannot be a ConfigMap; use a Secret"
          ResolvedRefs: False InvalidCertificateRef
          ResolvedRefs message: "a certificate cannot be a ConfigMap; use a Secret"
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: mismatched
        attachedRoutes: 0
        conditions:
          Accepted: True Accepted
          OverlappingTLSConfig: True OverlappingHostnames
          OverlappingTLSConfig message: another listener of its port takes some of the same hosts
          Programmed: False Invalid
          Programmed message: "the Secret default/mismatched cannot be used: tls.key: this key does not match the certificate; use the key that the certificate was issued for; in a chain, that certificate comes first"
          ResolvedRefs: False InvalidCertificateRef
          ResolvedRefs message: "the Secret default/mismatched cannot be used: tls.key: this key does not match the certificate; use the key that the certificate was issued for; in a chain, that certificate comes first"
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: one-good
        attachedRoutes: 0
        conditions:
          Accepted: True Accepted
          OverlappingTLSConfig: True OverlappingHostnames
          OverlappingTLSConfig message: another listener of its port takes some of the same hosts
          Programmed: True Programmed
          ResolvedRefs: False InvalidCertificateRef
          ResolvedRefs message: "the Secret default/missing cannot be used: there is none of that name and the type kubernetes.io/tls"
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  Gateway default/none-accepted:
    addresses: []
    conditions:
      Accepted: False ListenersNotValid
      Accepted message: none of its listeners is accepted
      Programmed: False Invalid
      Programmed message: none of its listeners is accepted
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: sctp
        attachedRoutes: 0
        conditions:
          Accepted: False UnsupportedProtocol
          Accepted message: "the protocol example.com/SCTP is not supported; use HTTP, HTTPS, TLS, TCP or UDP"
          Programmed: False Invalid
          Programmed message: "the protocol example.com/SCTP is not supported; use HTTP, HTTPS, TLS, TCP or UDP"
          ResolvedRefs: True ResolvedRefs
        supportedKinds: []
  Gateway default/none-served:
    addresses: []
    conditions:
      Accepted: True ListenersNotValid
      Accepted message: all listeners are served except tls
      Programmed: False Invalid
      Programmed message: none of its listeners can be served
      ResolvedRefs: False ListenersNotResolved
      ResolvedRefs message: the listener tls has a reference that does not resolve
    listeners:
      - name: tls
        attachedRoutes: 0
        conditions:
          Accepted: True Accepted
          Programmed: False Invalid
          Programmed message: "it has no certificate; add tls.certificateRefs"
          ResolvedRefs: False InvalidCertificateRef
          ResolvedRefs message: "it has no certificate; add tls.certificateRefs"
        supportedKinds: [{group: gateway.networking.k8s.io, kind: TLSRoute}]
