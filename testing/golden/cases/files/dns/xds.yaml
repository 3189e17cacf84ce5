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
        routes: [{name: route/0, match: {prefix: /}, route: {$defaults: http-route, cluster: web}}]
  Cluster web:
    $defaults: cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web
    eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 10s, resource_api_version: V3}}
    type: EDS
gRPC:
  Listener failed: {$defaults: api-listener}
  Listener local: {$defaults: api-listener}
  Listener no-addresses: {$defaults: api-listener}
  Listener partly-failed: {$defaults: api-listener}
  Listener web: {$defaults: api-listener}
  RouteConfiguration failed: {$defaults: to-itself}
  RouteConfiguration local: {$defaults: to-itself}
  RouteConfiguration no-addresses: {$defaults: to-itself}
  RouteConfiguration partly-failed: {$defaults: to-itself}
  RouteConfiguration web: {$defaults: to-itself}
  Cluster failed: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster local: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster no-addresses: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster partly-failed: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web:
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
  ClusterLoadAssignment failed: {$provisional: true}
  ClusterLoadAssignment local:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment no-addresses: {}
  ClusterLoadAssignment partly-failed:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
    $provisional: true
  ClusterLoadAssignment web:
    endpoints:
      - lb_endpoints:
          - endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}
            health_status: HEALTHY
            load_balancing_weight: 2
          - endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}
            health_status: HEALTHY
            load_balancing_weight: 2
          - endpoint: {address: {socket_address: {address: 2001:db8::1, port_value: 80}}}
            health_status: HEALTHY
            load_balancing_weight: 2
        load_balancing_weight: 6
        locality: {sub_zone: weight-2}
--- # step 2
gRPC:
  ClusterLoadAssignment failed:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment partly-failed:
    endpoints:
      - lb_endpoints:
          - {$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 80}}}}
          - {$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.2, port_value: 80}}}}
        load_balancing_weight: 2
        locality: {}
  ClusterLoadAssignment web:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {sub_zone: weight-1}
      - lb_endpoints:
          - endpoint: {address: {socket_address: {address: 10.0.0.3, port_value: 80}}}
            health_status: HEALTHY
            load_balancing_weight: 2
        load_balancing_weight: 2
        locality: {sub_zone: weight-2}
--- # step 3
gRPC:
  ClusterLoadAssignment partly-failed:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
    $provisional: true
