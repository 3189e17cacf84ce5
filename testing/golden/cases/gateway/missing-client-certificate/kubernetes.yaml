# Without its client certificate, a Gateway sends nothing to a backend that has a BackendTLSPolicy. That one trusts the system's CAs.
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
  tls: {backend: {clientCertificateRef: {name: client}}}
  listeners: [{name: http, port: 80, protocol: HTTP}, {name: tcp, port: 5432, protocol: TCP}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: plain, port: 80}, {name: tls, port: 443}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: web}
spec:
  targetRefs: [{group: "", kind: Service, name: web, sectionName: tls}]
  validation: {hostname: web.example.com, wellKnownCACertificates: System}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: edge}]
  rules:
    - backendRefs: [{name: web, port: 443}]
    - matches: [{path: {type: Exact, value: /split}}]
      filters: [{type: RequestMirror, requestMirror: {backendRef: {name: web, port: 443}}}]
      backendRefs: [{name: web, port: 443}, {name: web, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: edge}]
  rules: [{backendRefs: [{name: web, port: 443}]}]
