# An object that cannot be decoded keeps its last good state, and spoils no other.
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: never-good}
spec: {ports: none}
