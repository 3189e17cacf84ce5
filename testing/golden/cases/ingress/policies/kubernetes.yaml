# An Ingress with a policy and an HTTPS redirect, behind trusted proxies.
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  ports: [{port: 80}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop, annotations: {ingress.kubernetes.io/force-ssl-redirect: "true"}}
spec:
  ingressClassName: steerway
  rules: [{host: shop.test, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]
---
apiVersion: policy.steerway/v1alpha1
kind: RoutePolicy
metadata: {name: shop}
spec:
  targetRefs: [{kind: Ingress, name: shop}]
  allow_ips: [192.0.2.0/24]
  max_request_body: false
