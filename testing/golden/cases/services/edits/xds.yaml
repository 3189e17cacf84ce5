gRPC:
  Listener other.default.svc.cluster.local:80: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:9000: {$defaults: api-listener}
  RouteConfiguration other.default.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:9000: {$defaults: to-itself}
  Cluster other.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.default.svc.cluster.local:9000: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment other.default.svc.cluster.local:80: {}
  ClusterLoadAssignment web.default.svc.cluster.local:80:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 8080}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment web.default.svc.cluster.local:9000:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 9000}}}}]
        load_balancing_weight: 1
        locality: {}
--- # step 2
every Envoy:
  ClusterLoadAssignment web.default.svc.cluster.local:80:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 8080}}}}]
        load_balancing_weight: 1
        locality: {}
gRPC:
  Listener later.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration later.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster later.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment later.default.svc.cluster.local:80:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 8080}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment web.default.svc.cluster.local:80:
    endpoints:
      - lb_endpoints:
          - {$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 8080}}}}
          - endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 8080}}}
            health_status: UNHEALTHY
            load_balancing_weight: 1
        load_balancing_weight: 1
        locality: {}
  Listener web.default.svc.cluster.local:9000: (removed)
  RouteConfiguration web.default.svc.cluster.local:9000: (removed)
  Cluster web.default.svc.cluster.local:9000: (removed)
  ClusterLoadAssignment web.default.svc.cluster.local:9000: (removed)
--- # step 3
every Envoy:
  ClusterLoadAssignment web.default.svc.cluster.local:80: (removed)
gRPC:
  ClusterLoadAssignment other.default.svc.cluster.local:80:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 8080}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment web.default.svc.cluster.local:80: {}
  Listener later.default.svc.cluster.local:80: (removed)
  RouteConfiguration later.default.svc.cluster.local:80: (removed)
  Cluster later.default.svc.cluster.local:80: (removed)
  ClusterLoadAssignment later.default.svc.cluster.local:80: (removed)
