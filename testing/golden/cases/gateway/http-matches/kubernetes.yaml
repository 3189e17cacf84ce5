# Each match of an HTTPRoute, and their precedence within and across routes.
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
metadata: {name: web}
spec: {ports: [{port: 1}, {port: 2}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: older}
spec:
  parentRefs: [{name: edge}]
  rules:
    - backendRefs: [{name: web, port: 1}]
    - matches:
        - path: {type: PathPrefix, value: /a/}
        - path: {value: /a/b}
        - path: {type: RegularExpression, value: "/items/[0-9]+"}
        - path: {type: Exact, value: /a}
        - {path: {value: /a}, queryParams: [{name: Page, value: "1"}, {name: Page, value: "2"}, {type: RegularExpression, name: q, value: a.*}]}
        - {path: {value: /a}, headers: [{name: X-User, value: a}, {name: x-user, value: b}, {type: RegularExpression, name: x-version, value: "v[12]"}]}
        - {path: {value: /a}, method: POST}
        - headers: [{name: Host, value: shop.example.com}]
      backendRefs: [{name: web, port: 1}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: newer}
spec:
  parentRefs: [{name: edge}]
  rules:
    - matches: [{path: {value: /a}}, {path: {type: Exact, value: /z}}]
      backendRefs: [{name: web, port: 2}]
