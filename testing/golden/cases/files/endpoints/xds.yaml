Envoy edge:
  Listener edge/0.0.0.0:80:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 80}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:80}
              stat_prefix: edge_0_0_0_0_80
  RouteConfiguration edge/0.0.0.0:80:
    $defaults: route-table
    typed_per_filter_config:
      steerway.attempt:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 509d9b53)}
      steerway.request:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 4e9d035a)}
    virtual_hosts:
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        routes:
          - name: route/0
            match: {path: /written}
            route:
              cluster: priorities
              retry_policy: {$defaults: other-hosts other-priorities never-sent, num_retries: 1, per_try_timeout: 15s}
              timeout: 0s
          - name: route/1
            match: {prefix: /}
            route:
              retry_policy:
                $defaults: other-hosts other-priorities never-sent
                num_retries: 7
                per_try_timeout: 15s
                retry_back_off: {base_interval: 0.001s}
              timeout: 0s
              weighted_clusters: {clusters: [{name: empty, weight: 1}, {name: priorities, weight: 1}]}
  Cluster empty:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: empty
  Cluster priorities:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic to-http1
    alt_stat_name: priorities
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 0
      max_ejection_percent: 100
every Envoy:
  ClusterLoadAssignment health:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.4.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
gRPC:
  Listener addresses: {$defaults: api-listener}
  Listener empty: {$defaults: api-listener}
  Listener health: {$defaults: api-listener}
  Listener priorities: {$defaults: api-listener}
  Listener weighted: {$defaults: api-listener}
  Listener zones: {$defaults: api-listener}
  RouteConfiguration addresses: {$defaults: to-itself}
  RouteConfiguration empty: {$defaults: to-itself}
  RouteConfiguration health: {$defaults: to-itself}
  RouteConfiguration priorities: {$defaults: to-itself}
  RouteConfiguration weighted: {$defaults: to-itself}
  RouteConfiguration zones: {$defaults: to-itself}
  Cluster addresses: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster empty: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster health: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster priorities: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster weighted:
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
  Cluster zones: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment addresses:
    endpoints:
      - lb_endpoints:
          - {$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}
          - {$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 81}}}}
          - {$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}}
          - {$defaults: healthy, endpoint: {address: {socket_address: {address: 2001:db8::1, port_value: 80}}}}
        load_balancing_weight: 4
        locality: {}
  ClusterLoadAssignment empty: {}
  ClusterLoadAssignment health:
    endpoints:
      - lb_endpoints:
          - {$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.4.1, port_value: 80}}}}
          - endpoint: {address: {socket_address: {address: 10.0.4.2, port_value: 80}}}
            health_status: UNHEALTHY
            load_balancing_weight: 1
          - endpoint: {address: {socket_address: {address: 10.0.4.3, port_value: 80}}}
            health_status: DRAINING
            load_balancing_weight: 1
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment priorities:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.3.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.3.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
        priority: 1
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.3.3, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
        priority: 2
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.3.4, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
        priority: 3
    policy: {overprovisioning_factor: 40000}
  ClusterLoadAssignment weighted:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.3, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {sub_zone: weight-1}
      - lb_endpoints:
          - endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 80}}}
            health_status: HEALTHY
            load_balancing_weight: 3
          - endpoint: {address: {socket_address: {address: 10.0.1.2, port_value: 80}}}
            health_status: HEALTHY
            load_balancing_weight: 3
        load_balancing_weight: 6
        locality: {sub_zone: weight-3}
      - lb_endpoints:
          - endpoint: {address: {socket_address: {address: 10.0.1.4, port_value: 80}}}
            health_status: HEALTHY
            load_balancing_weight: 65535
        load_balancing_weight: 65535
        locality: {sub_zone: weight-65535}
  ClusterLoadAssignment zones:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.2.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.2.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
