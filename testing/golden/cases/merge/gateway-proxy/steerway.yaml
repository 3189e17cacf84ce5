# The files add to a Gateway's proxy. Its BackendTLSPolicy holds for their routes too, and over their `tls`.
services:
  web.default.svc.cluster.local:80:
    health_check: {path: /healthz}
    tls: {ca: certificates/other-ca.crt, server_name: from-files.example.com}
proxies:
  default/edge:
    identities: [edge.example.com]
    listeners:
      - {address: "0.0.0.0:81", routes: [{to: "web.default.svc.cluster.local:80"}]}
      - {address: "0.0.0.0:82", routes: [{respond: 200}]}
  other:
    listeners: [{address: "0.0.0.0:80", routes: [{to: "web.default.svc.cluster.local:80"}]}]
