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
            match: {prefix: /}
            route:
              cluster: web
              idle_timeout: 0s
              max_stream_duration: {grpc_timeout_header_max: 0s, max_stream_duration: 0s}
              retry_policy: {$defaults: other-hosts other-priorities never-sent six-attempts}
              timeout: 0s
  Cluster web:
    $defaults: eds cluster service buffer plaintext least-request panic to-http2
    alt_stat_name: web
    circuit_breakers:
      thresholds: [{max_connections: 4294967295, max_pending_requests: 4294967295, max_requests: 30, max_retries: 30}]
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 0
      max_ejection_percent: 100
gRPC:
  Listener old.service.consul: {$defaults: api-listener}
  Listener static: {$defaults: api-listener}
  Listener web: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  Listener web.service.consul: {$defaults: api-listener}
  RouteConfiguration old.service.consul: {$defaults: to-itself}
  RouteConfiguration static: {$defaults: to-itself}
  RouteConfiguration web: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration web.service.consul: {$defaults: to-itself}
  Cluster old.service.consul: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster static: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web: {$defaults: eds reports-load round-robin, circuit_breakers: {thresholds: [{max_requests: 30}]}}
  Cluster web.default.svc.cluster.local:80:
    $defaults: eds reports-load round-robin
    circuit_breakers: {thresholds: [{max_requests: 30}]}
  Cluster web.service.consul: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment old.service.consul:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 192.0.2.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment static:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 192.0.2.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment web:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 8080}}}}]
        load_balancing_weight: 1
        locality: {}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
        priority: 1
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 192.0.2.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
        priority: 2
    policy: {overprovisioning_factor: 40000}
  ClusterLoadAssignment web.default.svc.cluster.local:80:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 8080}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment web.service.consul:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
--- # step 2
Envoy edge:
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
            match: {prefix: /}
            route:
              cluster: web
              retry_policy: {$defaults: other-hosts other-priorities never-sent six-attempts, per_try_timeout: 15s}
              timeout: 0s
  Cluster web:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic to-http2
    alt_stat_name: web
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 0
      max_ejection_percent: 100
every Envoy:
  ClusterLoadAssignment web.default.svc.cluster.local:80: {}
gRPC:
  Cluster web: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 192.0.2.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
        priority: 1
    policy: {overprovisioning_factor: 40000}
  ClusterLoadAssignment web.default.svc.cluster.local:80:
    endpoints:
      - lb_endpoints:
          - endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 8080}}}
            health_status: UNHEALTHY
            load_balancing_weight: 1
        load_balancing_weight: 1
        locality: {}
--- # step 3
Envoy edge:
  Cluster web:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic to-http1
    alt_stat_name: web
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 0
      max_ejection_percent: 100
gRPC:
  ClusterLoadAssignment web:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 192.0.2.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment web.service.consul: {}
