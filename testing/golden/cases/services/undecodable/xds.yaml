gRPC:
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:80: {}
--- # step 3
gRPC:
  Listener web.default.svc.cluster.local:80: (removed)
  RouteConfiguration web.default.svc.cluster.local:80: (removed)
  Cluster web.default.svc.cluster.local:80: (removed)
  ClusterLoadAssignment web.default.svc.cluster.local:80: (removed)
