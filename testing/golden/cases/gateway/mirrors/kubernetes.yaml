# RequestMirror: shares, several at once, and a backend that is missing.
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
spec: {ports: [{port: 1}, {port: 2}, {port: 3}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: edge}]
  rules:
    - matches: [{path: {value: /several}}]
      filters:
        - {type: RequestMirror, requestMirror: {backendRef: {name: web, port: 2}}}
        - {type: RequestMirror, requestMirror: {backendRef: {name: missing, port: 80}}}
        - {type: RequestMirror, requestMirror: {backendRef: {name: web, port: 1}, percent: 5}}
        - {type: RequestMirror, requestMirror: {backendRef: {name: web, port: 2}, fraction: {numerator: 1, denominator: 3}}}
        - {type: RequestMirror, requestMirror: {backendRef: {name: web, port: 2}, fraction: {numerator: 20}}}
      backendRefs: [{name: web, port: 1}]
    - matches: [{path: {value: /no-backend}}]
      filters: [{type: RequestMirror, requestMirror: {backendRef: {name: web, port: 3}}}]
