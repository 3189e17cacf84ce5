# `mirror`, and the clusters that copies go to.
services:
  web: {}
  shadow: {}
  shadow-grpc: {protocol: grpc, tls: {ca: certificates/ca.crt, server_name: shadow.example.com}}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - {match: {path: /all}, to: web, mirror: shadow}
          - {match: {path: /some}, to: web, mirror: {shadow-grpc: 0.00125, shadow: 100, web: 0}}
          - {to: web, mirror: {}}
