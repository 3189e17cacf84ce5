apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: edge-steerway-1, labels: {kubernetes.io/service-name: edge-steerway}}
addressType: IPv4
ports: [{name: udp-53, port: 53, protocol: UDP}, {name: tcp-80, port: 80}]
endpoints: [{addresses: [10.0.0.1]}]
