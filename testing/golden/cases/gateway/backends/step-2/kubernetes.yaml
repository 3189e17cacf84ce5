apiVersion: v1
kind: Service
metadata: {name: missing}
spec: {ports: [{name: http, port: 80}]}
