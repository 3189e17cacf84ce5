# `appProtocol` and the upstream-protocol annotations.
apiVersion: v1
kind: Service
metadata:
  name: web
  annotations:
    projectcontour.io/upstream-protocol.h2: "10, by-name,12"
    projectcontour.io/upstream-protocol.h2c: "13,14"
    projectcontour.io/upstream-protocol.tls: "15,10"
spec:
  ports:
    - {port: 1, appProtocol: GRPC}
    - {port: 2, appProtocol: kubernetes.io/h2c}
    - {port: 3, appProtocol: h2c}
    - {port: 4, appProtocol: http2}
    - {port: 5, appProtocol: https}
    - {port: 6, appProtocol: kubernetes.io/wss}
    - {port: 7, appProtocol: kubernetes.io/ws}
    - {port: 10}
    - {port: 11, name: by-name}
    - {port: 12, appProtocol: grpc}
    - {port: 13, appProtocol: https}
    - {port: 14, appProtocol: grpc}
    - {port: 15, appProtocol: grpc}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  ingressClassName: steerway
  rules:
    - http:
        paths:
          - {path: /1, pathType: Exact, backend: {service: {name: web, port: {number: 1}}}}
          - {path: /2, pathType: Exact, backend: {service: {name: web, port: {number: 2}}}}
          - {path: /3, pathType: Exact, backend: {service: {name: web, port: {number: 3}}}}
          - {path: /4, pathType: Exact, backend: {service: {name: web, port: {number: 4}}}}
          - {path: /5, pathType: Exact, backend: {service: {name: web, port: {number: 5}}}}
          - {path: /6, pathType: Exact, backend: {service: {name: web, port: {number: 6}}}}
          - {path: /7, pathType: Exact, backend: {service: {name: web, port: {number: 7}}}}
          - {path: /10, pathType: Exact, backend: {service: {name: web, port: {number: 10}}}}
          - {path: /11, pathType: Exact, backend: {service: {name: web, port: {number: 11}}}}
          - {path: /12, pathType: Exact, backend: {service: {name: web, port: {number: 12}}}}
          - {path: /13, pathType: Exact, backend: {service: {name: web, port: {number: 13}}}}
          - {path: /14, pathType: Exact, backend: {service: {name: web, port: {number: 14}}}}
          - {path: /15, pathType: Exact, backend: {service: {name: web, port: {number: 15}}}}
