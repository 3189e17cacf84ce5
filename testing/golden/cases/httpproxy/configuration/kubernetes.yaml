# What Contour's configuration gives HTTPProxies and Ingresses, with client certificates and a fallback certificate.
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
metadata: {name: shop}
type: kubernetes.io/tls
data: {tls.crt: "$base64:shop.crt", tls.key: "$base64:shop.key", ca.crt: "$base64:ca.crt", crl.pem: "$base64:ca.crl"}
---
apiVersion: projectcontour.io/v1alpha1
kind: ExtensionService
metadata: {name: services}
spec:
  {protocol: h2c, services: [{name: web, port: 80}]}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: mutual}
spec:
  virtualhost:
    fqdn: shop.example.com
    tls:
      secretName: shop
      clientValidation: {caSecret: shop, crlSecret: shop, crlOnlyVerifyLeafCert: true, forwardClientCertificate: {cert: true}}
  routes:
    - {authPolicy: {context: {area: front}}, services: [{name: web, port: 80, protocol: tls}]}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: fallback}
spec:
  virtualhost: {fqdn: old.example.com, tls: {secretName: shop, enableFallbackCertificate: true}, rateLimitPolicy: {global: {disabled: true}}}
  routes: [{permitInsecure: true, authPolicy: {disabled: true}, services: [{name: web, port: 80}]}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: blog}
spec: {rules: [{host: blog.example.com, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]}
