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
              $defaults: grpc-route
              weighted_clusters:
                clusters:
                  - {name: connect, weight: 1}
                  - {name: disabled, weight: 1}
                  - {name: grpc, weight: 1}
                  - {name: grpc-by-path, weight: 1}
                  - {name: grpc-default, weight: 1}
                  - {name: http, weight: 1}
                  - {name: http2, weight: 1}
  Cluster connect:
    $defaults: eds cluster service buffer no-limits plaintext least-request to-http1
    alt_stat_name: connect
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
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 49
  Cluster disabled:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: disabled
  Cluster grpc:
    $defaults: eds cluster service buffer no-limits plaintext least-request to-http2
    alt_stat_name: grpc
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    health_checks:
      - grpc_health_check: {authority: "[2001:db8::1]", service_name: shop.Cart}
        healthy_threshold: 1
        interval: 5s
        interval_jitter_percent: 10
        no_traffic_interval: 5s
        timeout: 2s
        unhealthy_threshold: 2
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 49
  Cluster grpc-by-path:
    $defaults: eds cluster service buffer no-limits plaintext least-request to-http2
    alt_stat_name: grpc-by-path
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    health_checks:
      - healthy_threshold: 1
        http_health_check: {codec_client_type: HTTP2, host: grpc-by-path, path: /healthz}
        interval: 5s
        interval_jitter_percent: 10
        no_traffic_interval: 5s
        timeout: 2s
        unhealthy_threshold: 2
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 49
  Cluster grpc-default:
    $defaults: eds cluster service buffer no-limits plaintext least-request to-http2
    alt_stat_name: grpc-default
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    health_checks:
      - grpc_health_check: {authority: grpc-default}
        healthy_threshold: 1
        interval: 5s
        interval_jitter_percent: 10
        no_traffic_interval: 5s
        timeout: 2s
        unhealthy_threshold: 2
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 49
  Cluster http:
    $defaults: eds cluster service buffer no-limits plaintext least-request
    alt_stat_name: http
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    health_checks:
      - healthy_threshold: 3
        http_health_check: {host: web.internal, path: "/healthz?full=1"}
        interval: 1s
        interval_jitter_percent: 10
        no_traffic_interval: 1s
        timeout: 9s
        unhealthy_threshold: 4
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 49
    typed_extension_protocol_options:
      envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
        "@type": /envoy.extensions.upstreams.http.v3.HttpProtocolOptions
        common_http_protocol_options: {idle_timeout: 9s, max_headers_count: 1000}
        explicit_http_config: {http_protocol_options: {}}
  Cluster http2:
    $defaults: eds cluster service buffer no-limits plaintext least-request to-http2
    alt_stat_name: http2
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    health_checks:
      - healthy_threshold: 1
        http_health_check: {codec_client_type: HTTP2, host: http2, path: /healthz}
        interval: 5s
        interval_jitter_percent: 10
        no_traffic_interval: 5s
        timeout: 2s
        unhealthy_threshold: 2
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 49
gRPC:
  Listener connect: {$defaults: api-listener}
  Listener disabled: {$defaults: api-listener}
  Listener grpc: {$defaults: api-listener}
  Listener grpc-by-path: {$defaults: api-listener}
  Listener grpc-default: {$defaults: api-listener}
  Listener http: {$defaults: api-listener}
  Listener http2: {$defaults: api-listener}
  RouteConfiguration connect: {$defaults: to-itself}
  RouteConfiguration disabled: {$defaults: to-itself}
  RouteConfiguration grpc: {$defaults: to-itself}
  RouteConfiguration grpc-by-path: {$defaults: to-itself}
  RouteConfiguration grpc-default: {$defaults: to-itself}
  RouteConfiguration http: {$defaults: to-itself}
  RouteConfiguration http2: {$defaults: to-itself}
  Cluster connect: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster disabled: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster grpc: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster grpc-by-path: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster grpc-default: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster http: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster http2: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment connect: {}
  ClusterLoadAssignment disabled: {}
  ClusterLoadAssignment grpc: {}
  ClusterLoadAssignment grpc-by-path: {}
  ClusterLoadAssignment grpc-default: {}
  ClusterLoadAssignment http: {}
  ClusterLoadAssignment http2: {}
