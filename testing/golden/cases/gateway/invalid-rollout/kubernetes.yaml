# A `rollout` that is not valid, or is for one listener, refuses no traffic. The first leaves its Gateway staged.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: steerway}
spec:
  controllerName: steerway/gateway
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: steerway
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: policy.steerway/v1alpha1
kind: ListenerPolicy
metadata: {name: falling}
spec:
  targetRefs: [{kind: Gateway, name: edge}]
  rollout: {stages: [50, 10]}
---
apiVersion: policy.steerway/v1alpha1
kind: ListenerPolicy
metadata: {name: of-a-listener}
spec:
  targetRefs: [{kind: Gateway, name: edge, sectionName: http}]
  rollout: {stages: [10]}
