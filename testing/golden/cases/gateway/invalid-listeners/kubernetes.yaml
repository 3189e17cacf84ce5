# Listeners that cannot be served.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: steerway}
spec: {controllerName: steerway/gateway}
---
apiVersion: v1
kind: Secret
metadata: {name: good}
type: kubernetes.io/tls
data: {tls.crt: "$base64:shop.crt", tls.key: "$base64:shop.key"}
---
apiVersion: v1
kind: Secret
metadata: {name: mismatched}
type: kubernetes.io/tls
data: {tls.crt: "$base64:shop.crt", tls.key: "$base64:blog.key"}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: steerway
  listeners:
    - {name: sctp, port: 53, protocol: example.com/SCTP}
    - {name: admin-port, port: 18011, protocol: HTTP}
    - {name: no-certificate, port: 443, protocol: HTTPS, hostname: a.example.com}
    - {name: wrong-kind, port: 443, protocol: HTTPS, hostname: b.example.com, tls: {certificateRefs: [{kind: ConfigMap, name: good}]}}
    - {name: mismatched, port: 443, protocol: HTTPS, hostname: c.example.com, tls: {certificateRefs: [{name: mismatched}]}}
    - {name: one-good, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: missing}, {name: good}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: none-accepted}
spec: {gatewayClassName: steerway, listeners: [{name: sctp, port: 53, protocol: example.com/SCTP}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: none-served}
spec: {gatewayClassName: steerway, listeners: [{name: tls, port: 443, protocol: TLS}]}
