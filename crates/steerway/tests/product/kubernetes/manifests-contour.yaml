# Valid objects of Contour's kinds, with each field that the offline validation has a rule for.
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 80}]}
---
apiVersion: projectcontour.io/v1
kind: TLSCertificateDelegation
metadata: {name: shop, namespace: certs}
spec:
  delegations: [{secretName: shop, targetNamespaces: [default]}]
---
apiVersion: projectcontour.io/v1alpha1
kind: ExtensionService
metadata: {name: auth}
spec:
  protocol: h2
  protocolVersion: v3
  services: [{name: web, port: 80}]
  timeoutPolicy: {response: 1s}
  validation: {caSecret: ca, subjectName: auth.test}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: root}
spec:
  ingressClassName: steerway
  virtualhost:
    fqdn: shop.test
    tls:
      secretName: certs/shop
      minimumProtocolVersion: "1.2"
      maximumProtocolVersion: "1.3"
    authorization: {extensionRef: {name: auth}, responseTimeout: 500ms}
    corsPolicy: {allowOrigin: ["*"], allowMethods: [GET]}
    ipAllowPolicy: [{source: Peer, cidr: 10.0.0.0/8}]
    rateLimitPolicy: {local: {requests: 10, unit: second, responseStatusCode: 429}}
    jwtProviders:
    - name: login
      remoteJWKS: {uri: "https://login.test/keys", timeout: 1s, cacheDuration: 1h, dnsLookupFamily: v4}
  includes:
  - name: child
    conditions: [{prefix: /child}, {header: {name: x-child, present: true}}]
  routes:
  - conditions: [{prefix: /gone}, {queryParameter: {name: q, present: true}}]
    directResponsePolicy: {statusCode: 410}
    ipDenyPolicy: [{source: Remote, cidr: 10.1.0.0/16}]
  - conditions: [{prefix: /old}]
    requestRedirectPolicy: {scheme: https, hostname: new.test, port: 8443, prefix: /new, statusCode: 308}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: child}
spec:
  ingressClassName: steerway
  routes:
  - enableWebsockets: true
    timeoutPolicy: {response: 1m30s, idle: infinity, idleConnection: 1.5h}
    retryPolicy: {count: 2, perTryTimeout: 1s}
    healthCheckPolicy: {path: /healthy}
    pathRewritePolicy: {replacePrefix: [{prefix: /child, replacement: /}]}
    requestHeadersPolicy: {set: [{name: x-shop, value: "1"}]}
    services:
    - name: web # of the child
      port: 80
      healthPort: 80
      weight: 1
      protocol: tls
      slowStartPolicy: {window: 10s}
      responseHeadersPolicy: {set: [{name: x-shop, value: "1"}]}
      validation: {caSecret: ca, subjectName: web.test, subjectNames: [web.test]}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: database}
spec:
  ingressClassName: steerway
  virtualhost: {fqdn: database.test, tls: {passthrough: true}}
  tcpproxy: {services: [{name: web, port: 80}]}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: shop, namespace: certs}
spec: {secretName: shop}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: ca}
spec: {secretName: ca}
