gRPC:
  Listener api.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration api.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster api.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment api.default.svc.cluster.local:80: {}
