# An Ingress without annotations under ingress-nginx's defaults, and one whose RoutePolicy comes before them.
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: v1
kind: Secret
metadata: {name: shop}
type: kubernetes.io/tls
data: {tls.crt: "$base64:shop.crt", tls.key: "$base64:shop.key"}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop
spec:
  ingressClassName: nginx
  tls: [{hosts: [shop.example.com], secretName: shop}]
  rules: [{host: shop.example.com, http: {paths: [{path: "/", pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: slow
spec:
  ingressClassName: nginx
  rules: [{host: slow.example.com, http: {paths: [{path: "/files/", pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
apiVersion: policy.steerway/v1alpha1
kind: RoutePolicy
metadata: {name: slow}
spec:
  targetRefs: [{kind: Ingress, name: slow}]
  timeout: 5m
  max_request_body: 1GB
