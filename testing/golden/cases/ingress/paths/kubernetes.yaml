# Path types, their order, and paths that are not valid.
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: steerway, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  rules:
    - host: Shop.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /a/, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /a/b, pathType: Prefix, backend: {service: {name: web, port: {name: http}}}}
          - {path: /a, pathType: ImplementationSpecific, backend: {service: {name: web, port: {number: 80}}}}
          - {path: "/items/[0-9]+", pathType: ImplementationSpecific, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /plain.html, pathType: ImplementationSpecific, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /a, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /.well-known/acme-challenge/token, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /bad/*+, pathType: ImplementationSpecific, backend: {service: {name: web, port: {number: 80}}}}
          - {path: "/a?b", pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
    - host: empty-path.example.com
      http:
        paths:
          - {pathType: ImplementationSpecific, backend: {service: {name: web, port: {number: 80}}}}
    - host: no-paths.example.com
