# ListenerSets: who may add one, and conflicts with the Gateway and with older sets.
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
  allowedListeners: {namespaces: {from: Same}}
  listeners: [{name: shop, port: 80, protocol: HTTP, hostname: shop.example.com}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: closed}
spec:
  gatewayClassName: steerway
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: older}
spec:
  parentRef: {name: edge}
  listeners:
    - {name: blog, port: 80, protocol: HTTP, hostname: blog.example.com}
    - {name: shop, port: 80, protocol: HTTP, hostname: shop.example.com}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: newer}
spec:
  parentRef: {name: edge}
  listeners:
    - {name: blog, port: 80, protocol: HTTP, hostname: blog.example.com}
    - {name: tcp, port: 80, protocol: TCP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: not-allowed, namespace: other}
spec: {parentRef: {name: edge, namespace: default}, listeners: [{name: http, port: 81, protocol: HTTP}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: of-closed}
spec: {parentRef: {name: closed}, listeners: [{name: http, port: 81, protocol: HTTP}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{kind: ListenerSet, name: older, sectionName: blog}, {kind: ListenerSet, name: of-closed}]
  rules: [{matches: [{path: {value: /a}}]}]
