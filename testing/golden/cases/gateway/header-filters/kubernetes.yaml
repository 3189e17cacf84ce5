# RequestHeaderModifier and ResponseHeaderModifier, on a rule and on its backendRefs.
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
metadata: {name: web}
spec:
  parentRefs: [{name: edge}]
  rules:
    - matches: [{path: {value: /rule}}]
      filters:
        - type: RequestHeaderModifier
          requestHeaderModifier:
            set: [{name: X-Set, value: 100%}, {name: x-set, value: ignored}]
            add: [{name: X-Add, value: a}, {name: x-set, value: b}]
            remove: [X-Remove]
        - type: ResponseHeaderModifier
          responseHeaderModifier: {set: [{name: x-a, value: b}], add: [{name: x-c, value: d}], remove: [server]}
      backendRefs: [{name: web, port: 1}]
    - matches: [{path: {value: /backends}}]
      filters: [{type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: x-by, value: rule}]}}]
      backendRefs:
        - name: web
          port: 1
          filters: [{type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: x-by, value: backend}], remove: [x-a]}}]
        - name: web
          port: 2
          filters: [{type: ResponseHeaderModifier, responseHeaderModifier: {add: [{name: x-port, value: "2"}]}}]
    - matches: [{path: {value: /no-backend}}]
      filters:
        - {type: RequestHeaderModifier, requestHeaderModifier: {remove: [x-a]}}
        - {type: ResponseHeaderModifier, responseHeaderModifier: {remove: [x-b]}}
