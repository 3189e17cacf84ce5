# A host belongs to the namespace of its oldest Ingress, and a path to the oldest Ingress.
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: steerway, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec: {ports: [{port: 80}, {port: 81}]}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: other}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: older, namespace: shop}
spec:
  defaultBackend: {service: {name: web, port: {number: 80}}}
  rules: [{host: shop.example.com, http: {paths: [{path: /a, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web, namespace: other}
spec:
  rules: [{host: shop.example.com, http: {paths: [{path: /a, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}, {path: /c, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: newer, namespace: shop}
spec:
  defaultBackend: {service: {name: web, port: {number: 81}}}
  rules: [{host: shop.example.com, http: {paths: [{path: /a, pathType: Prefix, backend: {service: {name: web, port: {number: 81}}}}, {path: /b, pathType: Prefix, backend: {service: {name: web, port: {number: 81}}}}]}}]
