# A certificate for each host and one for the rest, TLS versions, and a renewal.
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
metadata: {name: any}
type: kubernetes.io/tls
data: {tls.crt: "$base64:wildcard.crt", tls.key: "$base64:wildcard.key"}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop, annotations: {projectcontour.io/tls-minimum-protocol-version: "1.3"}}
spec: {tls: [{hosts: [shop.example.com], secretName: shop}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: blog, annotations: {projectcontour.io/tls-minimum-protocol-version: "1.2", projectcontour.io/tls-maximum-protocol-version: "1.2"}}
spec: {tls: [{hosts: [blog.example.com], secretName: blog}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: crossed, annotations: {projectcontour.io/tls-minimum-protocol-version: "1.3", projectcontour.io/tls-maximum-protocol-version: "1.2"}}
spec: {tls: [{hosts: [crossed.example.com], secretName: any}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: any, annotations: {projectcontour.io/tls-maximum-protocol-version: "1.3"}}
spec: {tls: [{secretName: any}]}
