apiVersion: v1
kind: Secret
metadata: {name: shop}
type: kubernetes.io/tls
data: {tls.crt: "$base64:rsa.crt", tls.key: "$base64:rsa.key"}
