# Secrets that cannot be used, and Ingresses that compete for a host's certificate.
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: steerway, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
---
apiVersion: v1
kind: Secret
metadata: {name: shop}
type: kubernetes.io/tls
data: {tls.crt: "$base64:shop.crt", tls.key: "$base64:shop.key"}
---
apiVersion: v1
kind: Secret
metadata: {name: blog}
type: kubernetes.io/tls
data: {tls.crt: "$base64:blog.crt", tls.key: "$base64:blog.key"}
---
apiVersion: v1
kind: Secret
metadata: {name: shop, namespace: other}
type: kubernetes.io/tls
data: {tls.crt: "$base64:rsa.crt", tls.key: "$base64:rsa.key"}
---
apiVersion: v1
kind: Secret
metadata: {name: mismatched}
type: kubernetes.io/tls
data: {tls.crt: "$base64:shop.crt", tls.key: "$base64:blog.key"}
---
apiVersion: v1
kind: Secret
metadata: {name: nameless}
type: kubernetes.io/tls
data: {tls.crt: "$base64:nameless.crt", tls.key: "$base64:shop.key"}
---
apiVersion: v1
kind: Secret
metadata: {name: empty}
type: kubernetes.io/tls
---
apiVersion: v1
kind: Secret
metadata: {name: opaque}
type: Opaque
data: {tls.crt: "$base64:shop.crt", tls.key: "$base64:shop.key"}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: first}
spec:
  tls:
    - {hosts: [shop.example.com], secretName: shop}
    - {hosts: [no-name.example.com]}
    - {hosts: [mismatched.example.com], secretName: mismatched}
    - {hosts: [nameless.example.com], secretName: nameless}
    - {hosts: [empty.example.com], secretName: empty}
    - {hosts: [opaque.example.com], secretName: opaque}
    - {secretName: missing}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: second}
spec: {tls: [{hosts: [shop.example.com], secretName: blog}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: third, namespace: other}
spec: {tls: [{hosts: [shop.example.com], secretName: shop}, {secretName: shop}]}
