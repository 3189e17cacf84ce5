# Each node has its object. Two listeners of a Gateway on one port become one listener.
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
  listeners:
    - {name: shop, port: 80, protocol: HTTP, hostname: shop.example}
    - {name: rest, port: 80, protocol: HTTP}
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
  parentRefs: [{name: edge, sectionName: shop}]
  rules:
    - matches: [{path: {value: /cart}}]
      timeouts: {request: 5s}
      backendRefs: [{name: web, port: 80}]
    - backendRefs: [{name: web, port: 80}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: blog
  annotations: {projectcontour.io/retry-on: 5xx}
spec:
  ingressClassName: steerway
  rules:
    - host: blog.example
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
