# A guard for a port that does not exist closes the Service. The servers of one that does not exist get nothing.
apiVersion: v1
kind: Service
metadata: {name: added}
spec: {ports: [{name: grpc, port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: differing}
spec: {ports: [{name: grpc, port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: replaced}
spec: {ports: [{name: grpc, port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: misplaced}
spec: {ports: [{name: grpc, port: 80}]}
---
apiVersion: policy.steerway/v1alpha1
kind: ServicePolicy
metadata: {name: internal}
spec:
  targetRefs:
    - {kind: Service, name: added}
    - {kind: Service, name: differing}
    - {kind: Service, name: replaced}
    - {kind: Service, name: misplaced, sectionName: "80"}
    - {kind: Service, name: deleted}
  authorization: {allow: [{ips: [10.0.0.0/8]}]}
