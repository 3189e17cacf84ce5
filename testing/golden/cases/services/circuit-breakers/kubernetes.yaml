# The annotations for circuit breakers, valid and not.
apiVersion: v1
kind: Service
metadata:
  name: valid
  annotations:
    projectcontour.io/max-connections: "10"
    projectcontour.io/max-pending-requests: " 20 "
    projectcontour.io/max-requests: "30"
    projectcontour.io/max-retries: "40"
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata:
  name: invalid
  annotations:
    projectcontour.io/max-connections: "0"
    projectcontour.io/max-pending-requests: many
    projectcontour.io/max-requests: "-1"
spec: {ports: [{port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  ingressClassName: steerway
  rules:
    - http:
        paths:
          - {path: /valid, pathType: Exact, backend: {service: {name: valid, port: {number: 80}}}}
          - {path: /invalid, pathType: Exact, backend: {service: {name: invalid, port: {number: 80}}}}
