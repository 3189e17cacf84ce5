# HTTPS listeners on one port: several certificates, 421 for another listener's host, and a missing Secret.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: steerway}
spec: {controllerName: steerway/gateway}
---
apiVersion: v1
kind: Secret
metadata: {name: shop}
type: kubernetes.io/tls
data: {tls.crt: "$base64:shop.crt", tls.key: "$base64:shop.key"}
---
apiVersion: v1
kind: Secret
metadata: {name: rsa}
type: kubernetes.io/tls
data: {tls.crt: "$base64:rsa.crt", tls.key: "$base64:rsa.key"}
---
apiVersion: v1
kind: Secret
metadata: {name: wildcard}
type: kubernetes.io/tls
data: {tls.crt: "$base64:wildcard.crt", tls.key: "$base64:wildcard.key"}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: steerway
  listeners:
    - {name: wildcard, port: 443, protocol: HTTPS, hostname: "*.example.com", tls: {certificateRefs: [{name: wildcard}]}}
    - {name: shop, port: 443, protocol: HTTPS, hostname: shop.example.com, tls: {certificateRefs: [{name: shop}, {name: rsa}, {name: shop}]}}
    - {name: blog, port: 443, protocol: HTTPS, hostname: blog.example.org, tls: {certificateRefs: [{name: blog}]}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: edge}]
  rules: [{matches: [{path: {value: /a}}], backendRefs: [{name: web, port: 80}]}]
