# Each value of `trafficDistribution`.
apiVersion: v1
kind: Service
metadata: {name: close}
spec: {ports: [{port: 80}], trafficDistribution: PreferClose}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: close, labels: {kubernetes.io/service-name: close}}
addressType: IPv4
ports: [{port: 80}]
endpoints: [{addresses: [10.0.0.1], zone: a}, {addresses: [10.0.0.2], zone: b}]
---
apiVersion: v1
kind: Service
metadata: {name: zone}
spec: {ports: [{port: 80}], trafficDistribution: PreferSameZone}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: zone, labels: {kubernetes.io/service-name: zone}}
addressType: IPv4
ports: [{port: 80}]
endpoints: [{addresses: [10.0.1.1], zone: a}, {addresses: [10.0.1.2], zone: b}]
---
apiVersion: v1
kind: Service
metadata: {name: node}
spec: {ports: [{port: 80}], trafficDistribution: PreferSameNode}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: node, labels: {kubernetes.io/service-name: node}}
addressType: IPv4
ports: [{port: 80}]
endpoints: [{addresses: [10.0.2.1], zone: a}, {addresses: [10.0.2.2], zone: b}]
---
apiVersion: v1
kind: Service
metadata: {name: other}
spec: {ports: [{port: 80}], trafficDistribution: example.com/other}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: other, labels: {kubernetes.io/service-name: other}}
addressType: IPv4
ports: [{port: 80}]
endpoints: [{addresses: [10.0.3.1], zone: a}, {addresses: [10.0.3.2], zone: b}]
