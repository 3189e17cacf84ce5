# Backends that cannot be used answer 503, until they can.
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: steerway, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80}, {name: dns, port: 53, protocol: UDP}]}
---
apiVersion: v1
kind: Service
metadata: {name: external}
spec: {type: ExternalName, externalName: example.com}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  rules:
    - http:
        paths:
          - {path: /missing, pathType: Exact, backend: {service: {name: missing, port: {number: 80}}}}
          - {path: /number, pathType: Exact, backend: {service: {name: web, port: {number: 53}}}}
          - {path: /name, pathType: Exact, backend: {service: {name: web, port: {name: admin}}}}
          - {path: /external, pathType: Exact, backend: {service: {name: external, port: {number: 80}}}}
          - {path: /resource, pathType: Exact, backend: {resource: {kind: Bucket, name: assets}}}
          - {path: /twice, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /twice, pathType: Exact, backend: {service: {name: missing, port: {number: 80}}}}
