# The CORS filter.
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
    - matches: [{path: {value: /all}}]
      filters:
        - type: CORS
          cors:
            allowOrigins: ["https://Shop.example.com:443", "http://*.example.com:80", "https://example.org:8443"]
            allowMethods: [PUT, DELETE]
            allowHeaders: [X-User]
            exposeHeaders: [X-Request-Id, "*"]
            allowCredentials: true
            maxAge: 600
      backendRefs: [{name: web, port: 80}]
    - matches: [{path: {value: /stars}}]
      filters: [{type: CORS, cors: {allowOrigins: ["*"], allowMethods: ["*"], allowHeaders: ["*"], exposeHeaders: ["*"]}}]
      backendRefs: [{name: web, port: 80}]
    - matches: [{path: {value: /empty}}]
      filters: [{type: CORS, cors: {}}]
