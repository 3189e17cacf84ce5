every Envoy:
  ClusterLoadAssignment web.shop.svc.cluster.local:80:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.6, port_value: 8080}}}}]
        load_balancing_weight: 1
        locality: {}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 8080}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 8080}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
gRPC:
  Listener last.shop.svc.cluster.local:80: {$defaults: api-listener}
  Listener no-selector.shop.svc.cluster.local:80: {$defaults: api-listener}
  Listener scaled-to-zero.shop.svc.cluster.local:80: {$defaults: api-listener}
  Listener web.shop.svc.cluster.local:53/udp: {$defaults: api-listener}
  Listener web.shop.svc.cluster.local:80: {$defaults: api-listener}
  Listener web.shop.svc.cluster.local:9000: {$defaults: api-listener}
  RouteConfiguration last.shop.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration no-selector.shop.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration scaled-to-zero.shop.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration web.shop.svc.cluster.local:53/udp: {$defaults: to-itself}
  RouteConfiguration web.shop.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration web.shop.svc.cluster.local:9000: {$defaults: to-itself}
  Cluster last.shop.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster no-selector.shop.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster scaled-to-zero.shop.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.shop.svc.cluster.local:53/udp: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.shop.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.shop.svc.cluster.local:9000: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment last.shop.svc.cluster.local:80:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 8080}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment no-selector.shop.svc.cluster.local:80: {}
  ClusterLoadAssignment scaled-to-zero.shop.svc.cluster.local:80: {}
  ClusterLoadAssignment web.shop.svc.cluster.local:53/udp: {}
  ClusterLoadAssignment web.shop.svc.cluster.local:80:
    endpoints:
      - lb_endpoints:
          - endpoint: {address: {socket_address: {address: 10.0.0.3, port_value: 8080}}}
            health_status: UNHEALTHY
            load_balancing_weight: 1
          - endpoint: {address: {socket_address: {address: 10.0.0.4, port_value: 8080}}}
            health_status: DRAINING
            load_balancing_weight: 1
          - endpoint: {address: {socket_address: {address: 10.0.0.5, port_value: 8080}}}
            health_status: UNHEALTHY
            load_balancing_weight: 1
          - {$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.6, port_value: 8080}}}}
        load_balancing_weight: 1
        locality: {}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 8080}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 8080}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
  ClusterLoadAssignment web.shop.svc.cluster.local:9000: {}
