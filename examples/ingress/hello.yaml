# A web server behind an Ingress. deploy/try-on-kind applies it.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: hello}
spec:
  ingressClassName: steerway
  rules:
    - http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: hello, port: {number: 80}}
---
apiVersion: v1
kind: Service
metadata: {name: hello}
spec:
  selector: {app: hello}
  ports: [{port: 80, targetPort: 8080}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: hello}
spec:
  selector:
    matchLabels: {app: hello}
  template:
    metadata:
      labels: {app: hello}
    spec:
      containers:
        - name: hello
          image: busybox:1.37
          command: [httpd, -f, -p, "8080", -h, /site]
          readinessProbe:
            tcpSocket: {port: 8080}
          volumeMounts: [{name: site, mountPath: /site}]
      volumes: [{name: site, configMap: {name: hello}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: hello}
data:
  index.html: |
    Hello from behind Steerway.
