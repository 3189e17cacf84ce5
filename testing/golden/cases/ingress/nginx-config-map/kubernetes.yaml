# The controller's ConfigMap, with keys that apply, differ, have no effect and are unknown.
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop
spec:
  ingressClassName: nginx
  rules: [{host: shop.example.com, http: {paths: [{path: "/", pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: controller, namespace: edge}
data: {proxy-body-size: 8m, use-proxy-protocol: "true", load-balance: ewma, worker-processes: "4", no-such-key: "1"}
