apiVersion: v1
kind: Secret
metadata: {name: client}
type: kubernetes.io/tls
data: {tls.crt: "$base64:client.crt", tls.key: "$base64:client.key"}
