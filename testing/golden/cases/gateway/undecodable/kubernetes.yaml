# A spec that does not fit the API keeps what it claims, and serves none of it.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: steerway}
spec: {controllerName: steerway/gateway}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: broken}
spec: {controllerName: steerway/gateway, parametersRef: text}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: broken}
spec: {gatewayClassName: steerway, listeners: [{name: http, port: eighty, protocol: HTTP}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: steerway
  allowedListeners: {namespaces: {from: Same}}
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: broken}
spec:
  parentRef: {name: edge}
  listeners: [{name: shop, port: 80, protocol: HTTP, hostname: shop.example.com, allowedRoutes: all}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80}, {name: https, port: 443}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: broken}
spec: {targetRefs: [{group: "", kind: Service, name: web, sectionName: https}], validation: none}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ReferenceGrant
metadata: {name: broken}
spec: {from: all}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: one-rule}
spec:
  parentRefs: [{name: edge}]
  rules:
    - {matches: [{path: {value: /good}}], backendRefs: [{name: web, port: 80}]}
    - {matches: [{path: {value: /bad}, headers: none}], backendRefs: [{name: web, port: 80}]}
    - {matches: [{path: {value: /policy}}], backendRefs: [{name: web, port: 443}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: hostnames}
spec:
  parentRefs: [{name: edge}]
  hostnames: [blog.example.com, [a]]
  rules: [{backendRefs: [{name: web, port: 80}]}]
