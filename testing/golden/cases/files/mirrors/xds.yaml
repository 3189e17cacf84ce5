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
            match: {path: /all}
            route:
              $defaults: http-route
              cluster: web
              request_mirror_policies:
                - cluster: shadow (mirror)
                  disable_shadow_host_suffix_append: true
                  runtime_fraction: {default_value: {denominator: MILLION, numerator: 1000000}}
          - name: route/1
            match: {path: /some}
            route:
              $defaults: http-route
              cluster: web
              request_mirror_policies:
                - cluster: shadow (mirror)
                  disable_shadow_host_suffix_append: true
                  runtime_fraction: {default_value: {denominator: MILLION, numerator: 1000000}}
                - cluster: shadow-grpc (mirror)
                  disable_shadow_host_suffix_append: true
                  runtime_fraction: {default_value: {denominator: MILLION, numerator: 13}}
                - cluster: web (mirror)
                  disable_shadow_host_suffix_append: true
                  runtime_fraction: {default_value: {denominator: MILLION}}
          - {name: route/2, match: {prefix: /}, route: {$defaults: http-route, cluster: web}}
  Cluster shadow:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: shadow
  Cluster shadow (mirror):
    $defaults: cluster plaintext least-request
    alt_stat_name: shadow/mirror
    circuit_breakers:
      thresholds: [{max_connections: 4294967295, max_pending_requests: 1024, max_requests: 1024, max_retries: 1024}]
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: shadow}
    metadata: {filter_metadata: {steerway: {service: shadow}}}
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
  Cluster shadow-grpc:
    $defaults: eds cluster service buffer no-limits least-request panic outliers to-http2
    alt_stat_name: shadow-grpc
    connect_timeout: 1.800s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          alpn_protocols: [h2]
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: shadow.example.com}, san_type: DNS}]}
            validation_context_sds_secret_config: {name: shadow-grpc/ca, sds_config: {$defaults: ads}}
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: shadow.example.com
  Cluster shadow-grpc (mirror):
    $defaults: cluster least-request
    alt_stat_name: shadow-grpc/mirror
    circuit_breakers:
      thresholds: [{max_connections: 4294967295, max_pending_requests: 1024, max_requests: 1024, max_retries: 1024}]
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    connect_timeout: 1.800s
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: shadow-grpc}
    metadata: {filter_metadata: {steerway: {service: shadow-grpc}}}
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 0
      max_ejection_percent: 100
    per_connection_buffer_high_watermark_timeout: 0.100s
    per_connection_buffer_limit_bytes: 4194304
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          alpn_protocols: [h2]
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: shadow.example.com}, san_type: DNS}]}
            validation_context_sds_secret_config: {name: shadow-grpc/ca, sds_config: {$defaults: ads}}
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: shadow.example.com
    type: EDS
    typed_extension_protocol_options:
      envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
        "@type": /envoy.extensions.upstreams.http.v3.HttpProtocolOptions
        common_http_protocol_options: {idle_timeout: 240s, max_headers_count: 1000, max_stream_duration: 60s}
        explicit_http_config:
          http2_protocol_options:
            connection_keepalive: {connection_idle_interval: 1s, timeout: 1s}
            initial_connection_window_size: 2147483647
            initial_stream_window_size: 67108864
            max_concurrent_streams: 1000
    upstream_bind_config: {socket_options: [{name: "18", int_value: "1000", level: "6"}]}
  Cluster web:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web
  Cluster web (mirror):
    $defaults: cluster plaintext least-request
    alt_stat_name: web/mirror
    circuit_breakers:
      thresholds: [{max_connections: 4294967295, max_pending_requests: 1024, max_requests: 1024, max_retries: 1024}]
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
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
  Secret shadow-grpc/ca: {validation_context: {trusted_ca: {inline_string: (PEM ca.crt a62628b4)}}}
gRPC:
  Listener shadow: {$defaults: api-listener}
  Listener shadow-grpc: {$defaults: api-listener}
  Listener web: {$defaults: api-listener}
  RouteConfiguration shadow: {$defaults: to-itself}
  RouteConfiguration shadow-grpc: {$defaults: to-itself}
  RouteConfiguration web: {$defaults: to-itself}
  Cluster shadow: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster shadow-grpc:
    $defaults: eds grpc-limit reports-load round-robin
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          validation_context:
            ca_certificate_provider_instance: {instance_name: default}
            match_subject_alt_names: [{exact: shadow.example.com}]
        sni: shadow.example.com
  Cluster web: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment shadow: {}
  ClusterLoadAssignment shadow-grpc: {}
  ClusterLoadAssignment web: {}
