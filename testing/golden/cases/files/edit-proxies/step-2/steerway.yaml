services:
  web: {tls: {ca: certificates/ca.crt, server_name: web.example.com, cert: certificates/client.crt, key: certificates/client.key}}
  other: {}
resources:
  - {"@type": type.googleapis.com/envoy.service.runtime.v3.Runtime, name: shared}
proxies:
  edge:
    listeners:
      - {address: "0.0.0.0:443", tls: {cert: certificates/blog.crt, key: certificates/blog.key}, routes: [{to: other}]}
