# What the files write for a Service wins key by key, and the Service keeps the rest.
services:
  web.default.svc.cluster.local:1: {balancer: round_robin, connect_timeout: 3s, zone: from-files}
  web.default.svc.cluster.local:2:
    protocol: http
    max_requests: 5
    tls: {ca: certificates/ca.crt, server_name: web.example.com}
    routes: [{match: {path: /from-files}, to: "web.default.svc.cluster.local:1"}]
  web.default.svc.cluster.local:3: {endpoints: [192.0.2.1:80]}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - {match: {path: /1}, to: "web.default.svc.cluster.local:1"}
          - {match: {path: /2}, to: "web.default.svc.cluster.local:2"}
          - {match: {path: /3}, to: "web.default.svc.cluster.local:3"}
