apiVersion: v1
kind: Service
metadata: {name: envoy, namespace: steerway}
spec: {type: ClusterIP, clusterIPs: [10.96.0.1]}
status: {}
