# TLSRoute, passed through and terminated. What no route takes is closed.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: steerway}
spec: {controllerName: steerway/gateway}
---
apiVersion: v1
kind: Secret
metadata: {name: tls}
type: kubernetes.io/tls
data: {tls.crt: "$base64:wildcard.crt", tls.key: "$base64:wildcard.key"}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: steerway
  listeners:
    - {name: passthrough, port: 443, protocol: TLS, hostname: "*.example.com", tls: {mode: Passthrough}}
    - {name: terminate, port: 443, protocol: TLS, hostname: db.example.com, tls: {mode: Terminate, certificateRefs: [{name: tls}]}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 1, appProtocol: https}, {port: 2}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata: {name: older}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop.example.com, db.example.com]
  rules: [{backendRefs: [{name: web, port: 1}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata: {name: newer}
spec:
  parentRefs: [{name: edge, sectionName: passthrough}]
  hostnames: [shop.example.com, blog.example.com]
  rules: [{backendRefs: [{name: web, port: 2, weight: 3}, {name: missing, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata: {name: no-backend}
spec:
  parentRefs: [{name: edge}]
  hostnames: [closed.example.com]
  rules: [{backendRefs: [{name: missing, port: 80}]}]
