# A ServicePolicy's rules, and a misspelt key, which makes the servers deny every call.
apiVersion: v1
kind: Service
metadata: {name: valid}
spec: {ports: [{name: grpc, port: 80}]}
---
apiVersion: policy.steerway/v1alpha1
kind: ServicePolicy
metadata: {name: valid}
spec:
  targetRefs: [{kind: Service, name: valid}]
  authorization: {allow: [{ips: [10.0.0.0/8]}]}
---
apiVersion: v1
kind: Service
metadata: {name: invalid}
spec: {ports: [{name: grpc, port: 80}]}
---
apiVersion: policy.steerway/v1alpha1
kind: ServicePolicy
metadata: {name: invalid}
spec:
  targetRefs: [{kind: Service, name: invalid}]
  authorisation: {allow: [{ips: [10.0.0.0/8]}]}
