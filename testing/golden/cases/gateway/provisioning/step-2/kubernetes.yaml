# The load balancer gives an address.
apiVersion: v1
kind: Service
metadata:
  name: edge-steerway
  annotations: {steerway/controller: steerway/gateway}
  labels: {steerway/gateway: edge-steerway, app.kubernetes.io/managed-by: steerway, gateway.networking.k8s.io/gateway-name: edge}
  ownerReferences: [{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, name: edge, uid: uid-edge, controller: true}]
spec:
  type: LoadBalancer
  selector: {steerway/gateway: edge-steerway}
  ports: [{name: udp-53, protocol: UDP, port: 53, targetPort: 53}, {name: tcp-80, protocol: TCP, port: 80, targetPort: 80}]
status: {loadBalancer: {ingress: [{hostname: lb.example.com}]}}
