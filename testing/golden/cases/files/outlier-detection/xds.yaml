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
              $defaults: http-route
              request_mirror_policies:
                - cluster: enabled (mirror)
                  disable_shadow_host_suffix_append: true
                  runtime_fraction: {default_value: {denominator: MILLION, numerator: 1000000}}
              weighted_clusters:
                clusters:
                  - {name: checked, weight: 1}
                  - {name: disabled, weight: 1}
                  - {name: enabled, weight: 1}
                  - {name: few-ejected, weight: 1}
                  - {name: tuned, weight: 1}
  Cluster checked:
    $defaults: eds cluster service buffer no-limits plaintext least-request to-http1
    alt_stat_name: checked
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    health_checks:
      - healthy_threshold: 1
        interval: 5s
        interval_jitter_percent: 10
        no_traffic_interval: 5s
        tcp_health_check: {}
        timeout: 2s
        unhealthy_threshold: 2
    outlier_detection:
      base_ejection_time: 10s
      consecutive_5xx: 5
      consecutive_local_origin_failure: 5
      enforcing_failure_percentage: 100
      enforcing_local_origin_success_rate: 0
      enforcing_success_rate: 0
      failure_percentage_minimum_hosts: 2
      failure_percentage_request_volume: 10
      failure_percentage_threshold: 85
      interval: 5s
      max_ejection_percent: 80
      max_ejection_time: 60s
      split_external_local_origin_errors: true
      successful_active_health_check_uneject_host: false
  Cluster disabled:
    $defaults: eds cluster service buffer no-limits plaintext least-request to-http1
    alt_stat_name: disabled
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
  Cluster enabled:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic to-http1
    alt_stat_name: enabled
    outlier_detection:
      base_ejection_time: 10s
      consecutive_5xx: 5
      consecutive_local_origin_failure: 5
      enforcing_failure_percentage: 100
      enforcing_local_origin_success_rate: 0
      enforcing_success_rate: 0
      failure_percentage_minimum_hosts: 2
      failure_percentage_request_volume: 10
      failure_percentage_threshold: 85
      interval: 5s
      max_ejection_percent: 100
      max_ejection_time: 60s
      split_external_local_origin_errors: true
      successful_active_health_check_uneject_host: false
  Cluster enabled (mirror):
    $defaults: cluster plaintext least-request panic
    alt_stat_name: enabled/mirror
    circuit_breakers:
      thresholds: [{max_connections: 4294967295, max_pending_requests: 1024, max_requests: 1024, max_retries: 1024}]
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: enabled}
    metadata: {filter_metadata: {steerway: {service: enabled}}}
    outlier_detection:
      base_ejection_time: 10s
      consecutive_5xx: 5
      consecutive_local_origin_failure: 5
      enforcing_failure_percentage: 100
      enforcing_local_origin_success_rate: 0
      enforcing_success_rate: 0
      failure_percentage_minimum_hosts: 2
      failure_percentage_request_volume: 10
      failure_percentage_threshold: 85
      interval: 5s
      max_ejection_percent: 100
      max_ejection_time: 60s
      split_external_local_origin_errors: true
      successful_active_health_check_uneject_host: false
    per_connection_buffer_high_watermark_timeout: 0.100s
    per_connection_buffer_limit_bytes: 4194304
    type: EDS
    typed_extension_protocol_options:
      envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
        "@type": /envoy.extensions.upstreams.http.v3.HttpProtocolOptions
        common_http_protocol_options: {idle_timeout: 4s, max_headers_count: 1000, max_stream_duration: 60s}
        explicit_http_config: {http_protocol_options: {}}
    upstream_bind_config: {socket_options: [{name: "18", int_value: "1000", level: "6"}]}
  Cluster few-ejected:
    $defaults: eds cluster service buffer no-limits plaintext least-request to-http1
    alt_stat_name: few-ejected
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    outlier_detection:
      base_ejection_time: 10s
      consecutive_5xx: 5
      consecutive_local_origin_failure: 5
      enforcing_failure_percentage: 100
      enforcing_local_origin_success_rate: 0
      enforcing_success_rate: 0
      failure_percentage_minimum_hosts: 2
      failure_percentage_request_volume: 10
      failure_percentage_threshold: 85
      interval: 5s
      max_ejection_percent: 10
      max_ejection_time: 60s
      split_external_local_origin_errors: true
      successful_active_health_check_uneject_host: false
  Cluster tuned:
    $defaults: eds cluster service buffer no-limits plaintext least-request to-http1
    alt_stat_name: tuned
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    outlier_detection:
      base_ejection_time: 60s
      consecutive_5xx: 7
      consecutive_local_origin_failure: 7
      enforcing_failure_percentage: 100
      enforcing_local_origin_success_rate: 0
      enforcing_success_rate: 0
      failure_percentage_minimum_hosts: 2
      failure_percentage_request_volume: 10
      failure_percentage_threshold: 50
      interval: 1s
      max_ejection_percent: 70
      max_ejection_time: 360s
      split_external_local_origin_errors: true
      successful_active_health_check_uneject_host: false
gRPC:
  Listener checked: {$defaults: api-listener}
  Listener disabled: {$defaults: api-listener}
  Listener enabled: {$defaults: api-listener}
  Listener few-ejected: {$defaults: api-listener}
  Listener tuned: {$defaults: api-listener}
  RouteConfiguration checked: {$defaults: to-itself}
  RouteConfiguration disabled: {$defaults: to-itself}
  RouteConfiguration enabled: {$defaults: to-itself}
  RouteConfiguration few-ejected: {$defaults: to-itself}
  RouteConfiguration tuned: {$defaults: to-itself}
  Cluster checked:
    $defaults: eds grpc-limit reports-load round-robin
    outlier_detection:
      base_ejection_time: 10s
      enforcing_failure_percentage: 100
      enforcing_success_rate: 0
      failure_percentage_minimum_hosts: 2
      failure_percentage_request_volume: 10
      failure_percentage_threshold: 85
      interval: 5s
      max_ejection_percent: 50
      max_ejection_time: 60s
  Cluster disabled: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster enabled:
    $defaults: eds grpc-limit reports-load round-robin
    outlier_detection:
      base_ejection_time: 10s
      enforcing_failure_percentage: 100
      enforcing_success_rate: 0
      failure_percentage_minimum_hosts: 2
      failure_percentage_request_volume: 10
      failure_percentage_threshold: 85
      interval: 5s
      max_ejection_percent: 50
      max_ejection_time: 60s
  Cluster few-ejected:
    $defaults: eds grpc-limit reports-load round-robin
    outlier_detection:
      base_ejection_time: 10s
      enforcing_failure_percentage: 100
      enforcing_success_rate: 0
      failure_percentage_minimum_hosts: 2
      failure_percentage_request_volume: 10
      failure_percentage_threshold: 85
      interval: 5s
      max_ejection_percent: 10
      max_ejection_time: 60s
  Cluster tuned:
    $defaults: eds grpc-limit reports-load round-robin
    outlier_detection:
      base_ejection_time: 60s
      enforcing_failure_percentage: 100
      enforcing_success_rate: 0
      failure_percentage_minimum_hosts: 2
      failure_percentage_request_volume: 10
      failure_percentage_threshold: 50
      interval: 1s
      max_ejection_percent: 50
      max_ejection_time: 360s
  ClusterLoadAssignment checked: {}
  ClusterLoadAssignment disabled: {}
  ClusterLoadAssignment enabled: {}
  ClusterLoadAssignment few-ejected: {}
  ClusterLoadAssignment tuned: {}
