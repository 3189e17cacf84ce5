apiVersion: v1
kind: Service
metadata:
  name: web
  annotations:
    projectcontour.io/upstream-protocol.h2: 1,2,3
    projectcontour.io/max-connections: "10"
    projectcontour.io/max-requests: "30"
spec: {ports: [{name: one, port: 1}, {name: two, port: 2}, {name: three, port: 3}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: web-1, labels: {kubernetes.io/service-name: web}}
addressType: IPv4
ports: [{name: one, port: 1}, {name: two, port: 2}, {name: three, port: 3}]
endpoints: [{addresses: [10.0.0.1], zone: a}, {addresses: [10.0.0.2]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: web}
spec:
  parentRefs: [{group: "", kind: Service, name: web}]
  rules: [{matches: [{method: {service: from.Kubernetes}}], backendRefs: [{name: web, port: 1}]}]
