gRPC:
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:80:
    endpoints:
      - lb_endpoints:
          - {$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 8080}}}}
          - {$defaults: healthy, endpoint: {address: {socket_address: {address: 2001:db8::1, port_value: 8080}}}}
        load_balancing_weight: 2
        locality: {}
--- # step 2
gRPC:
  ClusterLoadAssignment web.default.svc.cluster.local:80:
    endpoints:
      - lb_endpoints:
          - {$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 8080}}}}
          - {$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 8080}}}}
        load_balancing_weight: 2
        locality: {}
