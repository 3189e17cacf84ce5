# Listeners of one Gateway that share a port.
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
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: steerway
  listeners:
    - {name: same-host-1, port: 80, protocol: HTTP, hostname: shop.example.com}
    - {name: same-host-2, port: 80, protocol: HTTP, hostname: shop.example.com}
    - {name: other-host, port: 80, protocol: HTTP, hostname: blog.example.com}
    - {name: http, port: 81, protocol: HTTP}
    - {name: tcp, port: 81, protocol: TCP}
    - {name: https, port: 443, protocol: HTTPS, hostname: shop.example.com, tls: {certificateRefs: [{name: tls}]}}
    - {name: passthrough, port: 443, protocol: TLS, hostname: db.example.com, tls: {mode: Passthrough}}
