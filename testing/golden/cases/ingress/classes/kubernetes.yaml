# Which Ingresses are ours, and the address in their status.
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: edge, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: by-field}
spec: {ingressClassName: edge, rules: [{http: {paths: [{path: /by-field, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}]}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: by-annotation, annotations: {kubernetes.io/ingress.class: edge}}
spec: {ingressClassName: nginx, rules: [{http: {paths: [{path: /by-annotation, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}]}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: by-contour, annotations: {projectcontour.io/ingress.class: edge, kubernetes.io/ingress.class: nginx}}
spec: {rules: [{http: {paths: [{path: /by-contour, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}]}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: by-default}
spec: {rules: [{http: {paths: [{path: /by-default, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}]}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: other}
spec: {ingressClassName: steerway, rules: [{http: {paths: [{path: /other, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}]}}]}
