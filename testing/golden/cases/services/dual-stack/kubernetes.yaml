# A Pod with two addresses is used by that of the Service's first family.
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ipFamilies: [IPv6, IPv4], ports: [{port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: web-4, labels: {kubernetes.io/service-name: web}}
addressType: IPv4
ports: [{port: 8080}]
endpoints: [{addresses: [10.0.0.1], targetRef: {name: both}}, {addresses: [10.0.0.2], targetRef: {name: only-ipv4}}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: web-6, labels: {kubernetes.io/service-name: web}}
addressType: IPv6
ports: [{port: 8080}]
endpoints: [{addresses: ["2001:db8::1"], targetRef: {name: both}}]
