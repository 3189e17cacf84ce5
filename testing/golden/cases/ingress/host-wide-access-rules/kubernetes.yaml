# Access rules that close a whole host but for ACME challenges, and an allow list that admits only all of IPv4.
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
metadata: {name: open}
spec:
  rules:
    - {host: mtls.example.com, http: {paths: [{path: /open, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}, {path: /.well-known/acme-challenge/token, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}]}}
    - {host: master.example.com, http: {paths: [{path: /minion, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}
    - {http: {paths: [{path: /any, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: mtls, annotations: {ingress.kubernetes.io/auth-tls-secret: default/ca}}
spec: {rules: [{host: mtls.example.com, http: {paths: [{path: /closed, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: master, annotations: {nginx.org/basic-auth-secret: users}}
spec: {rules: [{host: master.example.com}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: ipv4-only, annotations: {ingress.kubernetes.io/whitelist-source-range: 0.0.0.0/0}}
spec: {rules: [{host: ipv4.example.com, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]}
