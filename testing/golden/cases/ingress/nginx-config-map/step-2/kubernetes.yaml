# A guard that cannot be honoured closes every route.
apiVersion: v1
kind: ConfigMap
metadata: {name: controller, namespace: edge}
data: {enable-modsecurity: "true"}
