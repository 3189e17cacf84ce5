# A BackendTLSPolicy that is not valid fails its routes, but not those that gRPC clients follow.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: steerway}
spec: {controllerName: steerway/gateway}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: steerway
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: ca}
data: {ca.crt: "$text:ca.crt"}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: missing, port: 1}, {name: kind, port: 2}, {name: system, port: 3}, {name: partly, port: 4}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: missing}
spec:
  targetRefs: [{group: "", kind: Service, name: web, sectionName: missing}]
  validation: {hostname: a.example.com, caCertificateRefs: [{group: "", kind: ConfigMap, name: missing}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: kind}
spec:
  targetRefs: [{group: "", kind: Service, name: web, sectionName: kind}]
  validation: {hostname: a.example.com, caCertificateRefs: [{group: "", kind: Secret, name: ca}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: system}
spec:
  targetRefs: [{group: "", kind: Service, name: web, sectionName: system}]
  validation: {hostname: a.example.com, wellKnownCACertificates: example.com/other}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: partly}
spec:
  targetRefs: [{group: "", kind: Service, name: web, sectionName: partly}]
  validation: {hostname: a.example.com, caCertificateRefs: [{kind: ConfigMap, name: missing}, {kind: ConfigMap, name: ca}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: conflicted}
spec:
  targetRefs: [{group: "", kind: Service, name: web, sectionName: partly}]
  validation: {hostname: b.example.com, caCertificateRefs: [{kind: ConfigMap, name: ca}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: no-such-port}
spec:
  targetRefs: [{group: "", kind: Service, name: web, sectionName: other}]
  validation: {hostname: a.example.com, caCertificateRefs: [{kind: ConfigMap, name: ca}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: edge}, {group: "", kind: Service, name: web, port: 1}]
  rules: [{backendRefs: [{name: web, port: 1}, {name: web, port: 2}, {name: web, port: 3}, {name: web, port: 4}]}]
