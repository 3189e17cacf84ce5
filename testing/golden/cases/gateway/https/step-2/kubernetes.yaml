apiVersion: v1
kind: Secret
metadata: {name: blog}
type: kubernetes.io/tls
data: {tls.crt: "$base64:blog.crt", tls.key: "$base64:blog.key"}
