# The status follows the Service of `--ingress-service`, and listeners bind each address of `--ingress-bind`.
apiVersion: v1
kind: Service
metadata: {name: envoy, namespace: steerway}
spec: {type: LoadBalancer, clusterIPs: [10.96.0.1]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec: {ingressClassName: steerway}
