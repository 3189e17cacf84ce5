# TCPRoute: the oldest has a listener, and one without a route closes its connections.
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
    - {name: db, port: 5432, protocol: TCP, hostname: ignored.example.com}
    - {name: unused, port: 5433, protocol: TCP}
---
apiVersion: v1
kind: Service
metadata: {name: db}
spec: {ports: [{port: 1}, {port: 2, appProtocol: https}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: older}
spec:
  parentRefs: [{name: edge, sectionName: db}]
  rules: [{backendRefs: [{name: db, port: 1, weight: 3}]}, {backendRefs: [{name: db, port: 2}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: newer}
spec:
  parentRefs: [{name: edge, sectionName: db}]
  rules: [{backendRefs: [{name: db, port: 1}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: wrong-kind}
spec: {parentRefs: [{name: edge}], rules: [{}]}
