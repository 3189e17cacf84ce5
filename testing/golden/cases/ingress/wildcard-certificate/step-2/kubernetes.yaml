# The other namespace's host gets the default certificate.
apiVersion: v1
kind: Secret
metadata: {name: fallback}
type: kubernetes.io/tls
data: {tls.crt: "$base64:blog.crt", tls.key: "$base64:blog.key"}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: fallback}
spec: {tls: [{secretName: fallback}]}
