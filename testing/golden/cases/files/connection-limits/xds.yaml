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
        routes:
          - name: route/0
            match: {prefix: /}
            route:
              $defaults: http-route
              request_mirror_policies:
                - cluster: web (mirror)
                  disable_shadow_host_suffix_append: true
                  runtime_fraction: {default_value: {denominator: MILLION, numerator: 1000000}}
              weighted_clusters: {clusters: [{name: both, weight: 1}, {name: web, weight: 1}]}
  TypedExtensionConfig edge/0.0.0.0:5432:
    typed_config:
      $defaults: tcp-log tcp-proxy
      stat_prefix: edge_0_0_0_0_5432
      weighted_clusters: {clusters: [{name: both, weight: 1}, {name: db, weight: 1}]}
  Cluster both:
    $defaults: eds cluster service buffer plaintext least-request panic to-http1
    alt_stat_name: both
    circuit_breakers: {thresholds: [{max_connections: 30, max_pending_requests: 30, max_requests: 30, max_retries: 30}]}
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 100
  Cluster db:
    $defaults: eds cluster service buffer plaintext least-request panic to-http1
    alt_stat_name: db
    circuit_breakers: {thresholds: [{max_connections: 20, max_pending_requests: 20, max_requests: 20, max_retries: 20}]}
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 100
  Cluster web:
    $defaults: eds cluster service buffer least-request panic outliers to-http1
    alt_stat_name: web
    circuit_breakers:
      thresholds: [{max_connections: 4294967295, max_pending_requests: 100, max_requests: 100, max_retries: 100}]
    connect_timeout: 0.250s
  Cluster web (mirror):
    $defaults: cluster least-request
    alt_stat_name: web/mirror
    circuit_breakers:
      thresholds: [{max_connections: 4294967295, max_pending_requests: 100, max_requests: 100, max_retries: 100}]
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    connect_timeout: 0.250s
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: web}
    metadata: {filter_metadata: {steerway: {service: web}}}
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 0
      max_ejection_percent: 100
    per_connection_buffer_high_watermark_timeout: 0.100s
    per_connection_buffer_limit_bytes: 4194304
    type: EDS
    typed_extension_protocol_options:
      envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
        "@type": /envoy.extensions.upstreams.http.v3.HttpProtocolOptions
        common_http_protocol_options: {idle_timeout: 4s, max_headers_count: 1000, max_stream_duration: 60s}
        explicit_http_config: {http_protocol_options: {}}
    upstream_bind_config: {socket_options: [{name: "18", int_value: "1000", level: "6"}]}
gRPC:
  Listener both: {$defaults: api-listener}
  Listener db: {$defaults: api-listener}
  Listener web: {$defaults: api-listener}
  RouteConfiguration both: {$defaults: to-itself}
  RouteConfiguration db: {$defaults: to-itself}
  RouteConfiguration web: {$defaults: to-itself}
  Cluster both: {$defaults: eds reports-load round-robin, circuit_breakers: {thresholds: [{max_requests: 30}]}}
  Cluster db: {$defaults: eds reports-load round-robin, circuit_breakers: {thresholds: [{max_requests: 20}]}}
  Cluster web: {$defaults: eds reports-load round-robin, circuit_breakers: {thresholds: [{max_requests: 100}]}}
  ClusterLoadAssignment both: {}
  ClusterLoadAssignment db: {}
  ClusterLoadAssignment web: {}
