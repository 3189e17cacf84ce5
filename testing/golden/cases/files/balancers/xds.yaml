Envoy edge:
  Listener edge/0.0.0.0:5432:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 5432}}
    filter_chains: [{filters: [{$defaults: ecds, name: edge/0.0.0.0:5432}]}]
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
        metadata: {filter_metadata: {steerway.request: {x-user: {x-user: true}}}}
        routes:
          - name: route/0
            match: {path: /ring}
            route:
              $defaults: http-route
              hash_policy: [{header: {header_name: ":authority"}}, {header: {header_name: x-user}}]
              weighted_clusters: {clusters: [{name: ring, weight: 1}, {name: ring-by-host, weight: 1}]}
          - name: route/1
            match: {prefix: /}
            route:
              $defaults: grpc-route
              weighted_clusters:
                clusters:
                  - {name: least-request, weight: 1}
                  - {name: round-robin, weight: 1}
                  - {name: weighted-round-robin, weight: 1}
  TypedExtensionConfig edge/0.0.0.0:5432:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: ring-tcp, stat_prefix: edge_0_0_0_0_5432}
  Cluster least-request:
    $defaults: eds cluster service buffer no-limits plaintext panic outliers to-http1
    alt_stat_name: least-request
    lb_policy: LEAST_REQUEST
    least_request_lb_config:
      active_request_bias: {default_value: 1.0, runtime_key: steerway.active_request_bias}
      choice_count: 5
  Cluster ring:
    $defaults: eds cluster service buffer no-limits plaintext panic to-http1
    alt_stat_name: ring
    lb_policy: RING_HASH
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 0
      max_ejection_percent: 100
  Cluster ring-by-host:
    $defaults: eds cluster service buffer no-limits plaintext panic to-http1
    alt_stat_name: ring-by-host
    lb_policy: RING_HASH
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 0
      max_ejection_percent: 100
  Cluster ring-tcp:
    $defaults: eds cluster service buffer no-limits plaintext panic to-http1
    alt_stat_name: ring-tcp
    lb_policy: RING_HASH
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 0
      max_ejection_percent: 100
  Cluster round-robin:
    $defaults: eds cluster service buffer no-limits plaintext panic to-http1
    alt_stat_name: round-robin
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 0
      max_ejection_percent: 100
  Cluster weighted-round-robin:
    $defaults: eds cluster service buffer no-limits plaintext panic to-http2
    alt_stat_name: weighted-round-robin
    load_balancing_policy:
      policies:
        - typed_extension_config:
            name: envoy.load_balancing_policies.client_side_weighted_round_robin
            typed_config:
              "@type": /envoy.extensions.load_balancing_policies.client_side_weighted_round_robin.v3.ClientSideWeightedRoundRobin
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 0
      max_ejection_percent: 100
gRPC:
  Listener least-request: {$defaults: api-listener}
  Listener ring: {$defaults: api-listener}
  Listener ring-by-host: {$defaults: api-listener}
  Listener ring-tcp: {$defaults: api-listener}
  Listener round-robin: {$defaults: api-listener}
  Listener weighted-least-request: {$defaults: api-listener}
  Listener weighted-round-robin: {$defaults: api-listener}
  RouteConfiguration least-request: {$defaults: to-itself}
  RouteConfiguration ring:
    virtual_hosts:
      - name: ring
        domains: ["*"]
        routes: [{match: {prefix: /}, route: {cluster: ring, hash_policy: [{header: {header_name: x-user}}]}}]
  RouteConfiguration ring-by-host:
    virtual_hosts:
      - name: ring-by-host
        domains: ["*"]
        routes: [{match: {prefix: /}, route: {cluster: ring-by-host, hash_policy: [{header: {header_name: ":authority"}}]}}]
  RouteConfiguration ring-tcp:
    virtual_hosts:
      - name: ring-tcp
        domains: ["*"]
        routes: [{match: {prefix: /}, route: {cluster: ring-tcp, hash_policy: [{connection_properties: {source_ip: true}}]}}]
  RouteConfiguration round-robin: {$defaults: to-itself}
  RouteConfiguration weighted-least-request: {$defaults: to-itself}
  RouteConfiguration weighted-round-robin: {$defaults: to-itself}
  Cluster least-request:
    $defaults: eds grpc-limit reports-load
    load_balancing_policy:
      policies:
        - typed_extension_config:
            name: envoy.load_balancing_policies.least_request
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.least_request.v3.LeastRequest}
        - typed_extension_config:
            name: envoy.load_balancing_policies.round_robin
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin}
  Cluster ring:
    $defaults: eds grpc-limit reports-load
    load_balancing_policy:
      policies:
        - typed_extension_config:
            name: envoy.load_balancing_policies.ring_hash
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.ring_hash.v3.RingHash, hash_function: XX_HASH}
        - typed_extension_config:
            name: envoy.load_balancing_policies.round_robin
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin}
  Cluster ring-by-host:
    $defaults: eds grpc-limit reports-load
    load_balancing_policy:
      policies:
        - typed_extension_config:
            name: envoy.load_balancing_policies.ring_hash
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.ring_hash.v3.RingHash, hash_function: XX_HASH}
        - typed_extension_config:
            name: envoy.load_balancing_policies.round_robin
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin}
  Cluster ring-tcp:
    $defaults: eds grpc-limit reports-load
    load_balancing_policy:
      policies:
        - typed_extension_config:
            name: envoy.load_balancing_policies.ring_hash
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.ring_hash.v3.RingHash, hash_function: XX_HASH}
        - typed_extension_config:
            name: envoy.load_balancing_policies.round_robin
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin}
  Cluster round-robin: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster weighted-least-request:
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
                      name: envoy.load_balancing_policies.least_request
                      typed_config: {"@type": /envoy.extensions.load_balancing_policies.least_request.v3.LeastRequest}
                  - typed_extension_config:
                      name: envoy.load_balancing_policies.round_robin
                      typed_config: {"@type": /envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin}
        - typed_extension_config:
            name: envoy.load_balancing_policies.round_robin
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin}
  Cluster weighted-round-robin:
    $defaults: eds grpc-limit reports-load
    load_balancing_policy:
      policies:
        - typed_extension_config:
            name: envoy.load_balancing_policies.client_side_weighted_round_robin
            typed_config:
              "@type": /envoy.extensions.load_balancing_policies.client_side_weighted_round_robin.v3.ClientSideWeightedRoundRobin
        - typed_extension_config:
            name: envoy.load_balancing_policies.round_robin
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin}
  ClusterLoadAssignment least-request: {}
  ClusterLoadAssignment ring:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {sub_zone: weight-1}
      - lb_endpoints:
          - endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 80}}}
            health_status: HEALTHY
            load_balancing_weight: 2
        load_balancing_weight: 1
        locality: {sub_zone: weight-2}
  ClusterLoadAssignment ring-by-host: {}
  ClusterLoadAssignment ring-tcp: {}
  ClusterLoadAssignment round-robin: {}
  ClusterLoadAssignment weighted-least-request:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {sub_zone: weight-1}
      - lb_endpoints:
          - endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}
            health_status: HEALTHY
            load_balancing_weight: 2
        load_balancing_weight: 2
        locality: {sub_zone: weight-2}
  ClusterLoadAssignment weighted-round-robin: {}
