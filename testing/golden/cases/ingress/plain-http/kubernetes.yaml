# `force-ssl-redirect` and `allow-http`.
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
kind: Secret
metadata: {name: tls}
type: kubernetes.io/tls
data: {tls.crt: "$base64:shop.crt", tls.key: "$base64:shop.key"}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: redirected, annotations: {ingress.kubernetes.io/force-ssl-redirect: "True", kubernetes.io/ingress.allow-http: "false"}}
spec:
  tls: [{hosts: [shop.example.com], secretName: tls}]
  defaultBackend: {service: {name: web, port: {number: 80}}}
  rules: [{host: shop.example.com, http: {paths: [{path: /redirected, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: refused, annotations: {kubernetes.io/ingress.allow-http: "false"}}
spec: {rules: [{host: shop.example.com, http: {paths: [{path: /refused, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}]}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: invalid, annotations: {kubernetes.io/ingress.allow-http: never}}
spec: {rules: [{host: shop.example.com, http: {paths: [{path: /invalid, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}]}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: served, annotations: {ingress.kubernetes.io/force-ssl-redirect: "false", kubernetes.io/ingress.allow-http: "true"}}
spec: {rules: [{host: shop.example.com, http: {paths: [{path: /served, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}]}}]}
