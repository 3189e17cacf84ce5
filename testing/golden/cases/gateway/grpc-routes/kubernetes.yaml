# GRPCRoute: matches, filters, and the HTTP/2 cluster of a Service that names no protocol.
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
kind: Service
metadata: {name: api}
spec: {ports: [{port: 1, appProtocol: grpc}, {port: 2}, {port: 3, appProtocol: kubernetes.io/h2c}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: api}
spec:
  parentRefs: [{name: edge}]
  rules:
    - backendRefs: [{name: missing, port: 80}]
    - matches:
        - method: {method: Get}
        - method: {service: shop.Cart}
        - method: {type: Exact, service: .shop.Cart, method: Put}
        - method: {type: RegularExpression, service: ^shop\..*$, method: List.*}
        - method: {type: RegularExpression, method: Watch.*}
        - {method: {}, headers: [{name: X-User, value: a}]}
      backendRefs: [{name: api, port: 1}]
    - matches: [{method: {service: shop.Filters}}]
      filters:
        - {type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: x-a, value: b}]}}
        - {type: ResponseHeaderModifier, responseHeaderModifier: {remove: [x-c]}}
        - {type: RequestMirror, requestMirror: {backendRef: {name: api, port: 2}}}
      backendRefs:
        - {name: api, port: 2, filters: [{type: RequestHeaderModifier, requestHeaderModifier: {add: [{name: x-d, value: e}]}}]}
        - {name: api, port: 3}
    - matches: [{method: {type: Glob, service: a}}]
