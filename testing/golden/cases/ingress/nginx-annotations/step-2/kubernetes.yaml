# The alias yields to a real host, and the paths are no longer regexes.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: api
  annotations:
    nginx.ingress.kubernetes.io/server-alias: old.example.com
spec:
  ingressClassName: nginx
  rules: [{host: api.example.com, http: {paths: [{path: "/api", pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: old
spec:
  ingressClassName: nginx
  rules: [{host: old.example.com, http: {paths: [{path: "/", pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
