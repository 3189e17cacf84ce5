# Conditions, zones, named ports, several slices, and why a Service has no endpoints.
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec: {ports: [{name: http, port: 80}, {name: admin, port: 9000}, {name: dns, port: 53, protocol: UDP}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: web-1, namespace: shop, labels: {kubernetes.io/service-name: web}}
addressType: IPv4
ports: [{name: http, port: 8080, protocol: TCP}, {name: admin, port: 9000, protocol: UDP}]
endpoints:
  - {addresses: [10.0.0.1, 10.9.9.9], conditions: {ready: true}, zone: a, targetRef: {name: ready}}
  - {addresses: [10.0.0.2], zone: b}
  - {addresses: [10.0.0.3], conditions: {ready: false}, targetRef: {name: starting}}
  - {addresses: [10.0.0.4], conditions: {ready: false, serving: true, terminating: true}, targetRef: {name: terminating}}
  - {addresses: [10.0.0.5], conditions: {ready: false, serving: false, terminating: true}, targetRef: {name: stopped}}
  - {addresses: [10.0.0.6], conditions: {ready: false}}
  - {addresses: []}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: web-2, namespace: shop, labels: {kubernetes.io/service-name: web}}
addressType: IPv4
ports: [{name: http, port: 8080}]
endpoints: [{addresses: [10.0.0.6], conditions: {ready: true}}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: web-3, namespace: shop, labels: {kubernetes.io/service-name: web}}
addressType: FQDN
ports: [{name: http, port: 8080}]
endpoints: [{addresses: [web.example.com]}]
---
apiVersion: v1
kind: Service
metadata: {name: last, namespace: shop}
spec: {ports: [{port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: last-1, namespace: shop, labels: {kubernetes.io/service-name: last}}
addressType: IPv4
ports: [{port: 8080}]
endpoints: [{addresses: [10.0.1.1], conditions: {ready: false, terminating: true}, targetRef: {name: last}}]
---
apiVersion: v1
kind: Service
metadata: {name: scaled-to-zero, namespace: shop}
spec: {selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: scaled-to-zero-1, namespace: shop, labels: {kubernetes.io/service-name: scaled-to-zero}}
addressType: IPv4
ports: null
endpoints: null
---
apiVersion: v1
kind: Service
metadata: {name: no-selector, namespace: shop}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: web-1, namespace: other, labels: {kubernetes.io/service-name: web}}
addressType: IPv4
ports: [{name: http, port: 8080}]
endpoints: [{addresses: [10.9.9.9]}]
