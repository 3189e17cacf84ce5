# Listeners that route by SNI, with and without termination, and routes that an earlier one shadows.
services:
  shop: {protocol: tcp}
  secure:
    health_check: {path: /healthz}
    tls: {ca: certificates/ca.crt, server_name: secure.example.com}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:443
        protocol: tls
        routes:
          - {match: {hosts: ["*.example.com", Shop.example.com]}, to: shop}
          - {match: {hosts: [blog.example.com, example.org]}, to: {secure: 1, shop: 3}}
          - {match: {}, to: secure}
          - {match: {hosts: ["*"]}, to: shop}
      - address: 0.0.0.0:8443
        protocol: tls
        tls: {cert: certificates/wildcard.crt, key: certificates/wildcard.key}
        routes: [{match: {hosts: [secure.example.com]}, to: secure}, {to: shop}]
