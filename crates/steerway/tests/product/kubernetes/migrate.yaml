# The objects of a cluster with ingress-nginx and Contour. The label `expected` has the verdict of each.
# Rivals are in the order of their names, since a cluster's timestamps have only whole seconds.
apiVersion: v1
kind: Namespace
metadata: {name: other}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: public}
spec: {controller: k8s.io/ingress-nginx}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: other}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: outside}
spec: {type: ExternalName, externalName: example.test, ports: [{port: 80}]}
---
apiVersion: v1
kind: Secret
metadata: {name: users}
stringData: {auth: "ada:{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g="}
---
apiVersion: v1
kind: Secret
metadata: {name: garbled}
stringData: {auth: "ada:not-to-be-printed"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: nginx}
data: {proxy-body-size: 8m, worker-processes: "4"}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: plain
  labels: {expected: unchanged}
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: 2m
    nginx.ingress.kubernetes.io/proxy-buffers-number: "8"
    traefik.ingress.kubernetes.io/router.entrypoints: web
spec:
  ingressClassName: public
  rules:
  - host: plain.test
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: password
  labels: {expected: unchanged}
  annotations:
    nginx.ingress.kubernetes.io/auth-type: basic
    nginx.ingress.kubernetes.io/auth-secret: users
spec:
  ingressClassName: public
  rules:
  - host: password.test
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: garbled
  labels: {expected: refused}
  annotations:
    nginx.ingress.kubernetes.io/auth-type: basic
    nginx.ingress.kubernetes.io/auth-secret: garbled
spec:
  ingressClassName: public
  rules:
  - host: garbled.test
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: slowed
  labels: {expected: differs}
  annotations:
    nginx.ingress.kubernetes.io/limit-rate: "100"
    nginx.ingress.kubernetes.io/proxy-body-size: 2m
spec:
  ingressClassName: public
  rules:
  - host: slowed.test
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: firewall
  labels: {expected: refused}
  annotations:
    nginx.ingress.kubernetes.io/enable-modsecurity: "true"
spec:
  ingressClassName: public
  rules:
  - host: firewall.test
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: lost
  labels: {expected: broken}
spec:
  ingressClassName: public
  rules:
  - host: lost.test
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: missing, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: outside
  labels: {expected: refused}
spec:
  ingressClassName: public
  rules:
  - host: outside.test
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: outside, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: guest
  namespace: other
  labels: {expected: refused}
spec:
  ingressClassName: public
  rules:
  - host: plain.test
    http: {paths: [{path: /guest, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: same-host
  namespace: other
  labels: {expected: unchanged}
spec:
  ingressClassName: contour
  rules:
  - host: plain.test
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: leftover
  labels: {expected: differs}
  annotations:
    nginx.ingress.kubernetes.io/permanent-redirect: https://example.test
spec:
  ingressClassName: contour
  rules:
  - host: leftover.test
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata:
  name: root
  labels: {expected: unchanged}
spec:
  virtualhost: {fqdn: root.test}
  includes: [{name: child, conditions: [{prefix: /child}]}]
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata:
  name: child
  labels: {expected: unchanged}
spec:
  routes: [{services: [{name: web, port: 80}]}]
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata:
  name: maintenance
  labels: {expected: unchanged}
spec:
  virtualhost: {fqdn: maintenance.test}
  routes: [{directResponsePolicy: {statusCode: 500}}]
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata:
  name: orphan
  labels: {expected: broken}
spec:
  routes: [{services: [{name: web, port: 80}]}]
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata:
  name: twin-a
  labels: {expected: differs}
spec:
  virtualhost: {fqdn: twin.test}
  routes: [{services: [{name: web, port: 80}]}]
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata:
  name: twin-b
  namespace: other
  labels: {expected: broken}
spec:
  virtualhost: {fqdn: twin.test}
  routes: [{services: [{name: web, port: 80}]}]
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata:
  name: half
  labels: {expected: broken}
spec:
  virtualhost: {fqdn: half.test}
  routes:
  - services: [{name: web, port: 80}]
  - conditions: [{prefix: /gone}]
    services:
    - name: gone
      port: 80
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata:
  name: closed
  labels: {expected: refused}
spec:
  virtualhost: {fqdn: closed.test, ipAllowPolicy: [{source: Peer, cidr: nonsense}]}
  includes: [{name: closed-child}]
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata:
  name: closed-child
  labels: {expected: refused}
spec:
  routes: [{services: [{name: web, port: 80}]}]
