# A rule's `timeouts` and `retry`.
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
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: edge}]
  rules:
    - {matches: [{path: {value: /1}}], backendRefs: &web [{name: web, port: 80}], timeouts: {request: 10s}}
    - {matches: [{path: {value: /2}}], backendRefs: *web, timeouts: {request: 0s}}
    - {matches: [{path: {value: /3}}], backendRefs: *web, timeouts: {request: 10s, backendRequest: 2s}}
    - {matches: [{path: {value: /4}}], backendRefs: *web, timeouts: {request: 10m, backendRequest: 0s}}
    - {matches: [{path: {value: /5}}], backendRefs: *web, retry: {}}
    - {matches: [{path: {value: /6}}], backendRefs: *web, retry: {codes: [503, 500], attempts: 3, backoff: 100ms}}
    - {matches: [{path: {value: /7}}], backendRefs: *web, retry: {attempts: 2}, timeouts: {backendRequest: 1s}}
    - {matches: [{path: {value: /8}}], backendRefs: *web, retry: {attempts: 1000, backoff: 0s}, timeouts: {request: 5s, backendRequest: 1s}}
    - {matches: [{path: {value: /9}}], backendRefs: *web, retry: {attempts: 0}, timeouts: {backendRequest: 0s}}
