# Gateways of our class, of another's and of none, and those that are refused.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: ours}
spec: {controllerName: example.com/edge}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: theirs}
spec: {controllerName: steerway/gateway}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: with-parameters}
spec: {controllerName: example.com/edge, parametersRef: {group: "", kind: ConfigMap, name: a}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: ours}
spec:
  gatewayClassName: ours
  addresses: [{value: 192.0.2.1}, {type: IPAddress, value: "2001:db8::1"}, {type: IPAddress}]
  listeners: [{name: http, port: 80, protocol: HTTP}]
status:
  conditions: [{type: example.com/Other, status: "True", reason: Kept, observedGeneration: 1, lastTransitionTime: "2020-01-01T00:00:00Z"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: theirs}
spec: {gatewayClassName: theirs, listeners: [{name: http, port: 80, protocol: HTTP}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: no-class}
spec: {gatewayClassName: missing, listeners: [{name: http, port: 80, protocol: HTTP}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: refused-class}
spec: {gatewayClassName: with-parameters, listeners: [{name: http, port: 80, protocol: HTTP}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: with-parameters}
spec:
  gatewayClassName: ours
  infrastructure: {parametersRef: {group: "", kind: ConfigMap, name: a}}
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: by-hostname}
spec:
  gatewayClassName: ours
  addresses: [{type: Hostname, value: edge.example.com}]
  listeners: [{name: http, port: 80, protocol: HTTP}]
