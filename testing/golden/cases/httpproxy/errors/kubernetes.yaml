# What is not valid answers 500, and takes nothing else with it. The cluster has a newer CRD, with more fields.
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: steerway, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: v1
kind: Secret
metadata: {name: shop}
type: kubernetes.io/tls
data: {tls.crt: "$base64:shop.crt", tls.key: "$base64:shop.key", ca.crt: "$base64:ca.crt", crl.pem: "$base64:ca.crl"}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: routes}
spec:
  virtualhost: {fqdn: routes.example.com}
  routes:
    - {services: [{name: web, port: 80}]}
    - {conditions: [{prefix: /newer}], newerPolicy: {}, services: [{name: web, port: 80}]}
    - {conditions: [{prefix: /two}], directResponsePolicy: {statusCode: 200}, services: [{name: web, port: 80}]}
    - {conditions: [{prefix: /timeout}], timeoutPolicy: {response: soon}, services: [{name: web, port: 80}]}
    - {conditions: [{prefix: /host}], responseHeadersPolicy: {set: [{name: Host, value: a}]}, services: [{name: web, port: 80}]}
    - {conditions: [{prefix: /global}], rateLimitPolicy: {global: {descriptors: [{entries: [{remoteAddress: {}}]}]}}, services: [{name: web, port: 80}]}
  includes:
    - {name: conditions, conditions: [{prefix: /child}]}
    - {name: conditions, conditions: [{prefix: /child}]}
    - {name: host, conditions: [{prefix: /root}]}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: conditions}
spec:
  routes: [{services: [{name: web, port: 80}]}, {conditions: [{regex: "/a)|(/b"}], services: [{name: web, port: 80}]}]
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: host}
spec:
  virtualhost: {fqdn: host.example.com, newerGuard: true}
  routes: [{services: [{name: web, port: 80}]}]
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: twice}
spec:
  virtualhost: {fqdn: routes.example.com}
  routes: [{services: [{name: web, port: 80}]}]
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: secret}
spec:
  virtualhost: {fqdn: secret.example.com, tls: {secretName: absent}}
  routes: [{services: [{name: web, port: 80}]}]
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: tcp}
spec:
  virtualhost: {fqdn: tcp.example.com, tls: {secretName: shop}, authorization: {extensionRef: {name: auth}}}
  tcpproxy: {services: [{name: web, port: 80}]}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: elsewhere, namespace: team}
spec:
  virtualhost: {fqdn: host.example.com}
  routes: [{services: [{name: web, port: 80}]}]
---
apiVersion: projectcontour.io/v1alpha1
kind: ExtensionService
metadata: {name: auth}
spec:
  {protocol: h2c, services: [{name: web, port: 80}]}
---
apiVersion: projectcontour.io/v1alpha1
kind: ExtensionService
metadata: {name: unused}
spec:
  services: [{name: absent, port: 80}]
