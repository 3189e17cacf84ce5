# Regexes that spread over a host, an alias, guards beside a RoutePolicy, and an authentication service of another namespace.
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: login, namespace: auth}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: api
  annotations:
    nginx.ingress.kubernetes.io/rewrite-target: /$2
    nginx.ingress.kubernetes.io/server-alias: old.example.com
    nginx.ingress.kubernetes.io/auth-url: "http://login.auth.svc.cluster.local/check"
    nginx.ingress.kubernetes.io/auth-response-headers: "X-User, X-Plan"
    nginx.ingress.kubernetes.io/allowlist-source-range: 192.0.2.0/24
spec:
  ingressClassName: nginx
  rules: [{host: api.example.com, http: {paths: [{path: "/api(/|$)(.*)", pathType: ImplementationSpecific, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: docs
spec:
  ingressClassName: nginx
  rules: [{host: api.example.com, http: {paths: [{path: "/docs", pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
apiVersion: policy.steerway/v1alpha1
kind: RoutePolicy
metadata: {name: api}
spec:
  targetRefs: [{kind: Ingress, name: api}]
  allow_ips: [192.0.2.128/25, 198.51.100.0/24]
