# On a host that has an HTTPProxy, the requests that the ConfigMap blocks still come before longer paths.
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: controller, namespace: edge}
data: {block-user-agents: crawler}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: shop}
spec:
  ingressClassName: nginx
  virtualhost: {fqdn: shop.example.com}
  routes: [{services: [{name: web, port: 80}]}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: docs}
spec:
  ingressClassName: nginx
  rules: [{host: shop.example.com, http: {paths: [{path: /docs, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
