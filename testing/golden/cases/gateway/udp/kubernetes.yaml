# UDP listeners and UDPRoutes. Port 53 is both TCP and UDP, on the Gateway and on the Service.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: steerway}
spec: {controllerName: steerway/gateway}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: steerway
  listeners:
    - {name: tcp, port: 53, protocol: TCP}
    - {name: udp, port: 53, protocol: UDP}
    - {name: no-route, port: 54, protocol: UDP}
    - {name: twice-a, port: 55, protocol: UDP}
    - {name: twice-b, port: 55, protocol: UDP}
    - {name: needs-tls, port: 56, protocol: UDP}
---
apiVersion: v1
kind: Service
metadata: {name: dns}
spec: {ports: [{name: tcp, port: 53}, {name: udp, port: 53, protocol: UDP}, {name: metrics, port: 9153}, {name: other, port: 56, protocol: UDP}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: dns, labels: {kubernetes.io/service-name: dns}}
addressType: IPv4
ports: [{name: tcp, port: 1053}, {name: udp, port: 2053, protocol: UDP}, {name: metrics, port: 9153}, {name: other, port: 56, protocol: UDP}]
endpoints: [{addresses: [10.0.0.1]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: UDPRoute
metadata: {name: oldest}
spec:
  parentRefs: [{name: edge, sectionName: udp}]
  rules: [{backendRefs: [{name: dns, port: 53, weight: 3}, {name: dns, port: 9153}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: UDPRoute
metadata: {name: newer}
spec:
  parentRefs: [{name: edge, sectionName: udp}]
  rules: [{backendRefs: [{name: dns, port: 53}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: UDPRoute
metadata: {name: wrong-listener}
spec:
  parentRefs: [{name: edge, sectionName: tcp}]
  rules: [{backendRefs: [{name: dns, port: 53}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: UDPRoute
metadata: {name: needs-tls}
spec:
  parentRefs: [{name: edge, sectionName: needs-tls}]
  rules: [{backendRefs: [{name: dns, port: 56}]}]
