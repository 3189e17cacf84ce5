# An annotation that is not valid, or not supported, is ignored with an Event.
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
metadata:
  name: values
  annotations:
    ingress.kubernetes.io/force-ssl-redirect: sure
    projectcontour.io/response-timeout: "30"
    projectcontour.io/retry-on: 5xx
    projectcontour.io/num-retries: some
    projectcontour.io/per-try-timeout: soon
    projectcontour.io/tls-minimum-protocol-version: "1.1"
    projectcontour.io/tls-maximum-protocol-version: "2"
    projectcontour.io/tls-cert-namespace: other
spec: {rules: [{http: {paths: [{path: /values, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}]}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: conditions
  annotations:
    projectcontour.io/retry-on: 5xx,always
    projectcontour.io/num-retries: "3"
    projectcontour.io/per-try-timeout: 1s
spec: {rules: [{http: {paths: [{path: /conditions, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}]}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: foreign
  annotations:
    projectcontour.io/unknown: a
    ingress.kubernetes.io/proxy-body-size: 8m
    ingress.kubernetes.io/enable-modsecurity: "false"
    ingress.kubernetes.io/limit-whitelist: 10.0.0.0/8
    ingress.kubernetes.io/whitelist-source-range: 0.0.0.0/0
    cert-manager.io/cluster-issuer: acme
spec: {rules: [{http: {paths: [{path: /foreign, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}]}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: canary, annotations: {ingress.kubernetes.io/canary: "true"}}
spec: {defaultBackend: {service: {name: web, port: {number: 80}}}, rules: [{http: {paths: [{path: /canary, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}]}}]}
