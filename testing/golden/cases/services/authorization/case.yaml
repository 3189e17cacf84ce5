server_resources:
  - valid.default.svc.cluster.local:80 (server)
  - invalid.default.svc.cluster.local:80 (server)
