# An issuer, an overlay, `infrastructure`, a wanted address, and a name that no Service can have.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: steerway}
spec: {controllerName: steerway/gateway}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge.example.com}
spec:
  gatewayClassName: steerway
  addresses: [{value: 192.0.2.1}]
  infrastructure: {labels: {team: shop}, annotations: {example.com/note: a}}
  listeners: [{name: http, port: 80, protocol: HTTP}, {name: tcp, port: 5432, protocol: TCP}]
