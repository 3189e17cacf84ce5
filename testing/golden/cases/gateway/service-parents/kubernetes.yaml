# Routes whose parent is a Service (GAMMA), which gRPC clients follow.
apiVersion: v1
kind: Service
metadata: {name: api}
spec: {ports: [{name: grpc, port: 1}, {name: http, port: 2}, {name: plain, port: 3}]}
---
apiVersion: v1
kind: Service
metadata: {name: api-next}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: older}
spec:
  parentRefs: [{group: "", kind: Service, name: api, port: 1}, {group: "", kind: Service, name: api, sectionName: http}]
  rules:
    - matches: [{path: {value: /shop.Cart}, headers: [{name: x-user, value: a}]}]
      timeouts: {request: 5s}
      retry: {codes: [503]}
      backendRefs: [{name: api-next, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: newer}
spec:
  parentRefs: [{group: "", kind: Service, name: api, port: 1}]
  rules:
    - backendRefs: [{name: api, port: 1, weight: 6}, {name: api-next, port: 80, weight: 3}, {name: missing, port: 80}]
    - {matches: [{method: {service: shop.Cart, method: Get}}], backendRefs: [{name: api-next, port: 80}]}
    - {matches: [{method: {service: shop.Gone}}], backendRefs: [{name: missing, port: 80}]}
