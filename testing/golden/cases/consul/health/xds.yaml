every Envoy:
  ClusterLoadAssignment web.service.consul:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.8, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {sub_zone: weight-1}
      - lb_endpoints:
          - endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}
            health_status: HEALTHY
            load_balancing_weight: 2
        load_balancing_weight: 2
        locality: {sub_zone: weight-2}
      - lb_endpoints:
          - endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}
            health_status: HEALTHY
            load_balancing_weight: 10
        load_balancing_weight: 10
        locality: {sub_zone: weight-10}
      - lb_endpoints:
          - endpoint: {address: {socket_address: {address: 10.0.0.7, port_value: 80}}}
            health_status: HEALTHY
            load_balancing_weight: 65535
        load_balancing_weight: 65535
        locality: {sub_zone: weight-65535}
gRPC:
  Listener web.service.consul: {$defaults: api-listener}
  RouteConfiguration web.service.consul: {$defaults: to-itself}
  Cluster web.service.consul:
    $defaults: eds grpc-limit reports-load
    load_balancing_policy:
      policies:
        - typed_extension_config:
            name: envoy.load_balancing_policies.wrr_locality
            typed_config:
              "@type": /envoy.extensions.load_balancing_policies.wrr_locality.v3.WrrLocality
              endpoint_picking_policy:
                policies:
                  - typed_extension_config:
                      name: envoy.load_balancing_policies.round_robin
                      typed_config: {"@type": /envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin}
        - typed_extension_config:
            name: envoy.load_balancing_policies.round_robin
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin}
  ClusterLoadAssignment web.service.consul:
    endpoints:
      - lb_endpoints:
          - endpoint: {address: {socket_address: {address: 10.0.0.3, port_value: 80}}}
            health_status: DRAINING
            load_balancing_weight: 1
          - endpoint: {address: {socket_address: {address: 10.0.0.4, port_value: 80}}}
            health_status: UNHEALTHY
            load_balancing_weight: 1
          - endpoint: {address: {socket_address: {address: 10.0.0.5, port_value: 80}}}
            health_status: DRAINING
            load_balancing_weight: 1
          - endpoint: {address: {socket_address: {address: 10.0.0.6, port_value: 80}}}
            health_status: DRAINING
            load_balancing_weight: 1
          - {$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.8, port_value: 80}}}}
        load_balancing_weight: 1
        locality: {sub_zone: weight-1}
      - lb_endpoints:
          - endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}
            health_status: HEALTHY
            load_balancing_weight: 2
        load_balancing_weight: 2
        locality: {sub_zone: weight-2}
      - lb_endpoints:
          - endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}
            health_status: HEALTHY
            load_balancing_weight: 10
        load_balancing_weight: 10
        locality: {sub_zone: weight-10}
      - lb_endpoints:
          - endpoint: {address: {socket_address: {address: 10.0.0.7, port_value: 80}}}
            health_status: HEALTHY
            load_balancing_weight: 65535
        load_balancing_weight: 65535
        locality: {sub_zone: weight-65535}
