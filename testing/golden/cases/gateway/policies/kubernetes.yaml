# Policies on a Gateway, a listener, a route, a rule and a Service, and two on one target.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: steerway}
spec:
  controllerName: steerway/gateway
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  ports: [{name: http, port: 80}]
---
apiVersion: v1
kind: Service
metadata: {name: login}
spec:
  ports: [{name: http, port: 80}]
---
apiVersion: v1
kind: Secret
metadata: {name: shop}
type: kubernetes.io/tls
data: {tls.crt: $base64:shop.crt, tls.key: $base64:shop.key}
---
apiVersion: v1
kind: Secret
metadata: {name: files}
type: steerway/policy
data: {ca.crl: $base64:ca.crl, users: YWRhOntTSEF9Q0VvMUFlM3ZhRVh5OGVRWmpzT2l1QnoxeHJ3PQo=}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: ca}
data: {ca.crt: $text:ca.crt}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: login}
spec:
  targetRefs: [{group: "", kind: Service, name: login}]
  validation: {hostname: login.test, caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: steerway
  tls: {frontend: {default: {validation: {caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}}}}
  listeners:
    - {name: public, port: 80, protocol: HTTP, hostname: shop.test}
    - {name: staff, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: shop}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: edge}]
  rules:
    - {name: upload, matches: [{path: {value: /upload}}], backendRefs: [{name: web, port: 80}]}
    - {name: admin, matches: [{path: {value: /admin}}], backendRefs: [{name: web, port: 80}]}
    - {backendRefs: [{name: web, port: 80}], sessionPersistence: {absoluteTimeout: 1h, cookieConfig: {lifetimeType: Permanent}}}
---
apiVersion: policy.steerway/v1alpha1
kind: RoutePolicy
metadata: {name: gateway}
spec:
  targetRefs: [{kind: Gateway, name: edge}]
  max_request_body: 1MiB
  basic_auth: {users: files/users}
  compression: true
---
apiVersion: policy.steerway/v1alpha1
kind: RoutePolicy
metadata: {name: public}
spec:
  targetRefs: [{kind: Gateway, name: edge, sectionName: public}]
  basic_auth: false
---
apiVersion: policy.steerway/v1alpha1
kind: RoutePolicy
metadata: {name: route}
spec:
  targetRefs: [{kind: HTTPRoute, name: shop}]
  compression: false
  deny_ips: [192.0.2.1]
---
apiVersion: policy.steerway/v1alpha1
kind: RoutePolicy
metadata: {name: newer}
spec:
  targetRefs: [{kind: HTTPRoute, name: shop}]
  compression: true
  deny_ips: [192.0.2.9]
---
apiVersion: policy.steerway/v1alpha1
kind: RoutePolicy
metadata: {name: upload}
spec:
  targetRefs: [{kind: HTTPRoute, name: shop, sectionName: upload}]
  max_request_body: 1GiB
---
apiVersion: policy.steerway/v1alpha1
kind: RoutePolicy
metadata: {name: admin}
spec:
  targetRefs: [{kind: HTTPRoute, name: shop, sectionName: admin}]
  external_auth: {to: "login:http", headers_to_backend: [x-user]}
---
apiVersion: policy.steerway/v1alpha1
kind: RoutePolicy
metadata: {name: harmless}
spec:
  targetRefs: [{kind: HTTPRoute, name: shop}, {kind: HTTPRoute, name: gone}]
  sticky: {}
---
apiVersion: policy.steerway/v1alpha1
kind: ListenerPolicy
metadata: {name: gateway}
spec:
  targetRefs: [{kind: Gateway, name: edge}]
  proxy_protocol: true
  access_log: false
---
apiVersion: policy.steerway/v1alpha1
kind: ListenerPolicy
metadata: {name: staff}
spec:
  targetRefs: [{kind: Gateway, name: edge, sectionName: staff}]
  tls: {min_version: 1.3, client_cert_optional: true, client_crl: files/ca.crl}
---
apiVersion: policy.steerway/v1alpha1
kind: ServicePolicy
metadata: {name: web}
spec:
  targetRefs: [{kind: Service, name: web, sectionName: http}]
  balancer: round_robin
  slow_start: 1m
