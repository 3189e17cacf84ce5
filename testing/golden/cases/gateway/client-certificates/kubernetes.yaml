# `tls.frontend`: the CAs of clients, for all ports and for single ones.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: steerway}
spec: {controllerName: steerway/gateway}
---
apiVersion: v1
kind: Secret
metadata: {name: tls}
type: kubernetes.io/tls
data: {tls.crt: "$base64:shop.crt", tls.key: "$base64:shop.key"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: ca}
data: {ca.crt: "$text:ca.crt"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: other-ca}
data: {ca.crt: "$text:other-ca.crt"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: damaged}
data: {ca.crt: "$text:damaged.crt"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: no-key}
data: {other: text}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: steerway
  tls:
    frontend:
      default: {validation: {caCertificateRefs: [{kind: ConfigMap, name: ca}, {kind: ConfigMap, name: other-ca}]}}
      perPort:
        - {port: 2, tls: {validation: {mode: AllowInsecureFallback, caCertificateRefs: [{kind: ConfigMap, name: ca}, {kind: ConfigMap, name: missing}]}}}
        - {port: 3, tls: {}}
        - {port: 4, tls: {validation: {caCertificateRefs: [{kind: Secret, name: tls}]}}}
        - {port: 5, tls: {validation: {caCertificateRefs: [{kind: ConfigMap, name: damaged}]}}}
        - {port: 6, tls: {validation: {caCertificateRefs: [{kind: ConfigMap, name: no-key}]}}}
        - {port: 7, tls: {validation: {}}}
  listeners:
    - {name: default, port: 1, protocol: HTTPS, tls: &tls {certificateRefs: [{name: tls}]}}
    - {name: optional, port: 2, protocol: HTTPS, tls: *tls}
    - {name: none, port: 3, protocol: HTTPS, tls: *tls}
    - {name: wrong-kind, port: 4, protocol: HTTPS, tls: *tls}
    - {name: damaged, port: 5, protocol: HTTPS, tls: *tls}
    - {name: no-key, port: 6, protocol: HTTPS, tls: *tls}
    - {name: no-references, port: 7, protocol: HTTPS, tls: *tls}
