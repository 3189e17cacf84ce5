# How the hostnames of listeners and routes intersect. A narrower listener's requests never reach a wider one.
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
    - {name: any, port: 80, protocol: HTTP}
    - {name: wildcard, port: 80, protocol: HTTP, hostname: "*.example.com"}
    - {name: shop, port: 80, protocol: HTTP, hostname: shop.example.com}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: no-hostnames}
spec:
  parentRefs: [{name: edge}]
  rules: [{matches: [{path: {type: Exact, value: /no-hostnames}}], backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: wildcard}
spec:
  parentRefs: [{name: edge}]
  hostnames: ["*.example.com"]
  rules: [{matches: [{path: {value: /wildcard}}], backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: exact}
spec:
  parentRefs: [{name: edge}]
  hostnames: [blog.example.com, example.org]
  rules: [{matches: [{path: {value: /e}}], backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: disjoint}
spec:
  parentRefs: [{name: edge, sectionName: shop}]
  hostnames: [example.org]
  rules: [{backendRefs: [{name: web, port: 80}]}]
