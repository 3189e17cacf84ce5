gRPC:
  Listener absent.service.consul: {$defaults: api-listener}
  Listener web-sidecar-proxy.service.consul: {$defaults: api-listener}
  Listener web.service.consul: {$defaults: api-listener}
  RouteConfiguration absent.service.consul: {$defaults: to-itself}
  RouteConfiguration web-sidecar-proxy.service.consul: {$defaults: to-itself}
  RouteConfiguration web.service.consul: {$defaults: to-itself}
  Cluster absent.service.consul: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web-sidecar-proxy.service.consul: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.service.consul: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment absent.service.consul: {}
  ClusterLoadAssignment web-sidecar-proxy.service.consul: {}
  ClusterLoadAssignment web.service.consul:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.9, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: node-locality}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 2001:db8::1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: node-meta}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: service-locality}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: service-meta}
