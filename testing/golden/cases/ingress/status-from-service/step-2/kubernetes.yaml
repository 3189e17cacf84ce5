apiVersion: v1
kind: Service
metadata: {name: envoy, namespace: steerway}
spec: {type: LoadBalancer, clusterIPs: [10.96.0.1], externalIPs: [192.0.2.2]}
status: {loadBalancer: {ingress: [{ip: 192.0.2.1}, {hostname: lb.example.com}]}}
