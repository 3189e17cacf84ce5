# `sectionName`, `port`, `allowedRoutes`, and the entries of other controllers in a route's status.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: steerway}
spec: {controllerName: steerway/gateway}
---
apiVersion: v1
kind: Namespace
metadata: {name: team, labels: {edge: "true"}}
---
apiVersion: v1
kind: Namespace
metadata: {name: other}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: steerway
  listeners:
    - {name: same, port: 81, protocol: HTTP}
    - {name: all, port: 82, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}
    - {name: selected, port: 83, protocol: HTTP, allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {edge: "true"}}}}}
    - {name: grpc, port: 84, protocol: HTTP, allowedRoutes: {kinds: [{kind: GRPCRoute}, {kind: TCPRoute}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: own}
spec:
  parentRefs:
    - {group: gateway.networking.k8s.io, kind: Gateway, name: edge, sectionName: same}
    - {name: edge, port: 82}
    - {name: edge, sectionName: same, port: 82}
    - {name: edge, sectionName: grpc}
    - {name: not-ours}
  rules: [{matches: [{path: {value: /own}}]}]
status:
  parents:
    - {parentRef: {name: not-ours}, controllerName: example.com/other, conditions: []}
    - {parentRef: {name: former}, controllerName: steerway/gateway, conditions: []}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web, namespace: team}
spec:
  parentRefs: [{name: edge, namespace: default}]
  rules: [{matches: [{path: {value: /team}}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web, namespace: other}
spec:
  parentRefs: [{name: edge, namespace: default, sectionName: selected}]
  rules: [{matches: [{path: {value: /other}}]}]
