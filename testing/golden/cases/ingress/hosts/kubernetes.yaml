# Wildcard hosts, rules without a host, and default backends, which reach only their own namespace's hosts.
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: steerway, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec: {ports: [{port: 1}, {port: 2}, {port: 3}, {port: 4}]}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: blog}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web, namespace: shop}
spec:
  defaultBackend: {service: {name: web, port: {number: 1}}}
  rules:
    - {host: shop.example.com, http: {paths: [{path: /shop, pathType: Prefix, backend: {service: {name: web, port: {number: 2}}}}]}}
    - {host: "*.example.com", http: {paths: [{path: /wildcard, pathType: Prefix, backend: {service: {name: web, port: {number: 3}}}}]}}
    - {http: {paths: [{path: /any, pathType: Prefix, backend: {service: {name: web, port: {number: 4}}}}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web, namespace: blog}
spec:
  rules:
    - {host: blog.example.com, http: {paths: [{path: /blog, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}
