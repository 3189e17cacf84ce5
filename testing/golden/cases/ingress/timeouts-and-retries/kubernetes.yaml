# Contour's annotations for time-outs and retries.
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: steerway, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: timeout, annotations: {projectcontour.io/response-timeout: 1m30s, projectcontour.io/websocket-routes: /}}
spec: {rules: [{http: {paths: [{path: /timeout, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}]}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: infinity, annotations: {projectcontour.io/response-timeout: infinity}}
spec: {rules: [{http: {paths: [{path: /infinity, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}]}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: zero, annotations: {projectcontour.io/response-timeout: 0s}}
spec: {rules: [{http: {paths: [{path: /zero, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}]}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: retry
  annotations:
    projectcontour.io/retry-on: gateway-error, unavailable,retriable-4xx,connect-failure
    projectcontour.io/num-retries: "3"
    projectcontour.io/per-try-timeout: 500ms
spec: {rules: [{http: {paths: [{path: /retry, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}]}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: retry-once, annotations: {projectcontour.io/retry-on: 5xx, projectcontour.io/per-try-timeout: infinite}}
spec: {rules: [{http: {paths: [{path: /retry-once, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}]}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: retry-never, annotations: {projectcontour.io/retry-on: 5xx, projectcontour.io/num-retries: "-1"}}
spec: {rules: [{http: {paths: [{path: /retry-never, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}]}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: clamped
  annotations:
    projectcontour.io/retry-on: reset
    projectcontour.io/num-retries: "1000"
    projectcontour.io/response-timeout: 5us
spec: {rules: [{http: {paths: [{path: /clamped, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}]}}]}
