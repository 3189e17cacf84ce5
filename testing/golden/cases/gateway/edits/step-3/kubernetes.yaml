apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: second}
spec:
  gatewayClassName: steerway
  listeners: [{name: http, port: 8080, protocol: HTTP}]
