# ExternalName Services as backends: TLS, unlisted ports, and names that lead to the proxy's own machine.
apiVersion: v1
kind: Service
metadata: {name: api}
spec: {type: ExternalName, externalName: API.example.com, ports: [{port: 443, appProtocol: https}]}
---
apiVersion: v1
kind: Service
metadata: {name: by-address}
spec: {type: ExternalName, externalName: 192.0.2.1, ports: [{port: 443, appProtocol: https}]}
---
apiVersion: v1
kind: Service
metadata: {name: resolves-to-loopback}
spec: {type: ExternalName, externalName: local.example.com., ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: localhost}
spec: {type: ExternalName, externalName: localhost, ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: loopback}
spec: {type: ExternalName, externalName: 127.0.0.1, ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: invalid}
spec: {type: ExternalName, externalName: "a b", ports: [{port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  ingressClassName: steerway
  rules:
    - http:
        paths:
          - {path: /listed, pathType: Exact, backend: {service: {name: api, port: {number: 443}}}}
          - {path: /unlisted, pathType: Exact, backend: {service: {name: api, port: {number: 8080}}}}
          - {path: /by-address, pathType: Exact, backend: {service: {name: by-address, port: {number: 443}}}}
          - {path: /localhost, pathType: Exact, backend: {service: {name: localhost, port: {number: 80}}}}
