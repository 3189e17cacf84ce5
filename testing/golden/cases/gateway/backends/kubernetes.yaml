# Weights, and backends that cannot be used, whose share gets 500.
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
apiVersion: v1
kind: Service
metadata: {name: external}
spec: {type: ExternalName, externalName: example.com}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: weights}
spec:
  parentRefs: [{name: edge}]
  rules:
    - {matches: [{path: {value: /split}}], backendRefs: [{name: web, port: 2, weight: 9}, {name: web, port: 1}]}
    - {matches: [{path: {value: /one}}], backendRefs: [{name: web, port: 1, weight: 0}, {group: "", kind: Service, name: web, port: 2}]}
    - {matches: [{path: {value: /zero}}], backendRefs: [{name: web, port: 1, weight: 0}]}
    - {matches: [{path: {value: /none}}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: missing}
spec:
  parentRefs: [{name: edge}]
  rules: [{matches: [{path: {value: /missing}}], backendRefs: [{name: missing, port: 80}, {name: web, port: 1, weight: 3}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: port}
spec:
  parentRefs: [{name: edge}]
  rules: [{matches: [{path: {value: /port}}], backendRefs: [{name: web, port: 3}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: kind}
spec:
  parentRefs: [{name: edge}]
  rules: [{matches: [{path: {value: /kind}}], backendRefs: [{group: example.com, kind: Bucket, name: web}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: external}
spec:
  parentRefs: [{name: edge}]
  rules: [{matches: [{path: {value: /external}}], backendRefs: [{name: external, port: 80}]}]
