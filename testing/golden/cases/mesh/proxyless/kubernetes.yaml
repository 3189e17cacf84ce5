# A proxyless member's gRPC port takes only mutual TLS, whatever the policy says, and its other port is no part of the mesh.
apiVersion: v1
kind: Pod
metadata: {name: api, labels: {app: api}, annotations: {steerway/injected: grpc}}
spec: {serviceAccountName: api}
status: {podIPs: [{ip: 10.244.0.1}]}
---
apiVersion: v1
kind: Service
metadata: {name: api}
spec: {clusterIPs: [10.96.0.1], selector: {app: api}, ports: [{name: grpc, port: 9000}, {name: http-metrics, port: 9100}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: api, labels: {kubernetes.io/service-name: api}}
addressType: IPv4
ports: [{name: grpc, port: 9000}, {name: http-metrics, port: 9100}]
endpoints: [{addresses: [10.244.0.1], targetRef: {kind: Pod, name: api}}]
---
apiVersion: policy.steerway/v1alpha1
kind: ServicePolicy
metadata: {name: api}
spec:
  targetRefs: [{kind: Service, name: api}]
  mutual_tls: permissive
  authorization: {allow: [{namespaces: [shop]}]}
