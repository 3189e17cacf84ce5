apiVersion: v1
kind: ConfigMap
metadata: {name: other-ca}
data: {ca.crt: "$text:system-ca.crt"}
