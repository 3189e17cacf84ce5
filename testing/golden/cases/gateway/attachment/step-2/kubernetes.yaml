apiVersion: v1
kind: Namespace
metadata: {name: other, labels: {edge: "true"}}
---
apiVersion: v1
kind: Namespace
metadata: {name: team}
