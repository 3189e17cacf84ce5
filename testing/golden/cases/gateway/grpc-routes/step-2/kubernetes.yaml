# With a protocol of its own, the Service needs no second cluster.
apiVersion: v1
kind: Service
metadata: {name: api}
spec: {ports: [{port: 1, appProtocol: grpc}, {port: 2, appProtocol: grpc}, {port: 3, appProtocol: kubernetes.io/h2c}]}
