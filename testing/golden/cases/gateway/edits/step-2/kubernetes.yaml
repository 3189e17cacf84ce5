apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: second}]
  rules: [{backendRefs: [{name: web, port: 2}]}]
