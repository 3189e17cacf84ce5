# The patches of a GatewayClass apply after the overlay, and a Gateway's after those. None changes Steerway's own labels.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: steerway}
spec: {controllerName: steerway/gateway, parametersRef: {group: "", kind: ConfigMap, name: class, namespace: steerway}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: class, namespace: steerway}
data:
  deployment: |
    spec:
      replicas: 3
      template:
        spec:
          priorityClassName: edge
          nodeSelector: {pool: edge, disk: ssd}
          containers:
            - name: envoy
              image: example.com/steerway:2
              args: [--concurrency, "8"]
              env: [{name: EXTRA, value: "1"}]
              resources: {requests: {cpu: 1, memory: 1Gi}}
            - {name: sidecar, image: example.com/sidecar:1}
  service: |
    spec: {loadBalancerSourceRanges: [10.0.0.0/8]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: own}
data:
  deployment: |
    metadata: {annotations: null}
    spec:
      replicas: 5
      template:
        metadata: {labels: {team: shop, steerway/gateway: other-steerway}}
        spec:
          nodeSelector: {disk: null}
          containers: [{name: envoy, resources: {requests: {cpu: 2}}}]
  service: |
    metadata: {annotations: {example.com/internal: "true"}}
    spec: {loadBalancerSourceRanges: [10.1.0.0/16]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: steerway
  infrastructure: {parametersRef: {group: "", kind: ConfigMap, name: own}}
  listeners: [{name: http, port: 80, protocol: HTTP}]
