# Conditions add up along includes, and routes are tried in Contour's order. Later the child is edited, and the root goes.
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: steerway, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: root}
spec:
  virtualhost: {fqdn: "*.shop.example.com"}
  includes:
    - {name: child, conditions: [{prefix: /a.b/}, {header: {name: X-Team, notexact: red, treatMissingAsEmpty: true}}]}
    - {name: absent, conditions: [{prefix: /absent}]}
  routes:
    - {services: [{name: web, port: 80}]}
    - {conditions: [{queryParameter: {name: q, contains: Sale, ignoreCase: true}}], services: [{name: web, port: 80}]}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: child}
spec:
  routes:
    - {conditions: [{prefix: /old/}], pathRewritePolicy: {replacePrefix: [{replacement: /}]}, services: [{name: web, port: 80}]}
    - {conditions: [{regex: "/[0-9]+|/new"}], services: [{name: web, port: 80}]}
    - {conditions: [{exact: /moved}], requestRedirectPolicy: {path: /new, statusCode: 308}}
