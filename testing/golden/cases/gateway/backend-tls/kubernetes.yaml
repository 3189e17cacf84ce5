# BackendTLSPolicy and the Gateway's client certificate. Neither holds for gRPC clients, TCP or passed-through TLS.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: steerway}
spec: {controllerName: steerway/gateway}
---
apiVersion: v1
kind: Secret
metadata: {name: client}
type: kubernetes.io/tls
data: {tls.crt: "$base64:client.crt", tls.key: "$base64:client.key"}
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
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: steerway
  tls: {backend: {clientCertificateRef: {name: client}}}
  listeners:
    - {name: http, port: 80, protocol: HTTP}
    - {name: passthrough, port: 443, protocol: TLS, tls: {mode: Passthrough}}
    - {name: tcp, port: 5432, protocol: TCP}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: one, port: 1}, {name: two, port: 2}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: whole}
spec:
  targetRefs: [{group: "", kind: Service, name: web}]
  validation: {hostname: web.example.com, caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: port}
spec:
  targetRefs: [{group: "", kind: Service, name: web, sectionName: two}]
  validation:
    hostname: two.example.com
    subjectAltNames: [{type: Hostname, hostname: san.example.com}, {type: URI, uri: "spiffe://example.com/web"}]
    caCertificateRefs: [{group: "", kind: ConfigMap, name: other-ca}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: edge}]
  rules: [{backendRefs: [{name: web, port: 1}, {name: web, port: 2}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata: {name: web}
spec:
  parentRefs: [{name: edge}]
  rules: [{backendRefs: [{name: web, port: 1}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: edge}]
  rules: [{backendRefs: [{name: web, port: 2}]}]
