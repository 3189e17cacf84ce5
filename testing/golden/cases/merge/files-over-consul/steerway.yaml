# The files' settings for a service of Consul. Its TLS and protocol also hold for its tags and other spellings.
services:
  Web.service.consul: {protocol: http2, balancer: round_robin, zone: from-files, tls: {ca: certificates/ca.crt, server_name: web.example.com}}
  v2.web.service.consul: {protocol: http, max_requests: 5}
  api.service.consul: {max_requests: 7}
  replaced.service.consul: {endpoints: [192.0.2.1:80]}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - to: {Web.service.consul: 1, v1.web.service.consul: 1, v2.web.service.consul: 1, api.service.consul: 1}
