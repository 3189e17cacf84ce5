every Envoy:
  ClusterLoadAssignment api.default.svc.cluster.local:9000: {}
  ClusterLoadAssignment api.default.svc.cluster.local:9100: {}
gRPC:
  Listener api.default.svc.cluster.local:9000: {$defaults: api-listener}
  Listener api.default.svc.cluster.local:9100: {$defaults: api-listener}
  RouteConfiguration api.default.svc.cluster.local:9000: {$defaults: to-itself}
  RouteConfiguration api.default.svc.cluster.local:9100: {$defaults: to-itself}
  Cluster api.default.svc.cluster.local:9000: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster api.default.svc.cluster.local:9100: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment api.default.svc.cluster.local:9000:
    endpoints:
      - lb_endpoints:
          - endpoint: {address: {socket_address: {address: 10.244.0.1, port_value: 9000}}}
            health_status: UNHEALTHY
            load_balancing_weight: 1
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment api.default.svc.cluster.local:9100:
    endpoints:
      - lb_endpoints:
          - endpoint: {address: {socket_address: {address: 10.244.0.1, port_value: 9100}}}
            health_status: UNHEALTHY
            load_balancing_weight: 1
        load_balancing_weight: 1
        locality: {}
