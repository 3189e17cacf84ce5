gRPC:
  Listener web: {$defaults: api-listener}
  RouteConfiguration web: {$defaults: to-itself}
  Cluster web: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
--- # step 4
gRPC:
  Listener added: {$defaults: api-listener}
  RouteConfiguration added: {$defaults: to-itself}
  Cluster added: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment added: {}
  Listener web: (removed)
  RouteConfiguration web: (removed)
  Cluster web: (removed)
  ClusterLoadAssignment web: (removed)
