# Another controller's access rule makes its routes answer 500, in the widest reading of their paths.
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: steerway, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: guarded, annotations: {konghq.com/plugins: key-auth}}
spec: {ports: [{port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: open}
spec:
  rules:
    - host: shop.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /admin, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /ad.*, pathType: ImplementationSpecific, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /admin/public, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /by-service, pathType: Prefix, backend: {service: {name: guarded, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: closed, annotations: {ingress.kubernetes.io/auth-url: "https://auth.example.com", haproxy.org/allow-list: 10.0.0.0/8}}
spec:
  rules:
    - {host: shop.example.com, http: {paths: [{path: /admin, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}, {path: /files/*, pathType: ImplementationSpecific, backend: {service: {name: web, port: {number: 80}}}}, {path: "/broken(*", pathType: ImplementationSpecific, backend: {service: {name: web, port: {number: 80}}}}]}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: regex, annotations: {ingress.kubernetes.io/use-regex: "true"}}
spec:
  rules: [{host: regex.example.com, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: closed-beside-regex, annotations: {alb.ingress.kubernetes.io/scheme: internal}}
spec:
  defaultBackend: {service: {name: web, port: {number: 80}}}
  rules: [{host: regex.example.com, http: {paths: [{path: /secret, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}]}}]
