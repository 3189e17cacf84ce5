kubernetes: {no-ingress: true, no-gateway: true}
server_resources:
  - added.default.svc.cluster.local:80 (server)
  - differing.default.svc.cluster.local:80 (server)
  - replaced.default.svc.cluster.local:80 (server)
  - misplaced.default.svc.cluster.local:80 (server)
  - deleted.default.svc.cluster.local:80 (server)
  - either (server)
