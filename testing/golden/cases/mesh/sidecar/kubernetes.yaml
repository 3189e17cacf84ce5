# `web` has dialled an HTTP Service, a TCP one, a member's address and a stranger's. It gets nothing of `unused`.
apiVersion: v1
kind: Pod
metadata: {name: web, annotations: {steerway/injected: sidecar}}
spec: {serviceAccountName: web}
status: {podIPs: [{ip: 10.244.0.1}]}
---
apiVersion: v1
kind: Pod
metadata: {name: cart, labels: {app: cart}, annotations: {steerway/injected: sidecar}}
spec: {serviceAccountName: cart, containers: [{ports: [{name: main, containerPort: 8080}]}]}
status: {podIPs: [{ip: 10.244.0.2}]}
---
apiVersion: v1
kind: Pod
metadata: {name: old-cart, labels: {app: cart}}
status: {podIPs: [{ip: 10.244.0.3}]}
---
apiVersion: v1
kind: Service
metadata: {name: cart}
spec: {clusterIPs: [10.96.0.1], selector: {app: cart}, ports: [{name: http, port: 80, targetPort: main}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: cart, labels: {kubernetes.io/service-name: cart}}
addressType: IPv4
ports: [{name: http, port: 8080}]
endpoints:
  - {addresses: [10.244.0.2], targetRef: {kind: Pod, name: cart}}
  - {addresses: [10.244.0.3], targetRef: {kind: Pod, name: old-cart}}
---
apiVersion: v1
kind: Service
metadata: {name: db}
spec: {clusterIPs: [10.96.0.2], ports: [{name: postgres, port: 5432}]}
---
apiVersion: v1
kind: Service
metadata: {name: unused}
spec: {clusterIPs: [10.96.0.3], ports: [{name: http, port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: cart}
spec: {ingressClassName: steerway, defaultBackend: {service: {name: cart, port: {number: 80}}}}
---
# A route of another namespace does not make the database's port one for HTTP.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: db, namespace: stranger}
spec:
  parentRefs: [{group: "", kind: Service, name: db, namespace: default}]
  rules: [{backendRefs: [{name: db, namespace: default, port: 5432}]}]
