# Edits of proxies: listeners, clusters, mirrors, secrets and shared resources come and go.
services:
  web: {tls: {ca: certificates/ca.crt, server_name: web.example.com, cert: certificates/client.crt, key: certificates/client.key}}
  other: {}
proxies:
  edge:
    listeners:
      - {address: "0.0.0.0:443", tls: {cert: certificates/shop.crt, key: certificates/shop.key}, routes: [{to: web, mirror: other}]}
      - {address: "0.0.0.0:5432", protocol: tcp, to: other}
