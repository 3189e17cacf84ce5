Envoy default/edge:
  Listener default/edge/0.0.0.0:80:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 80}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:80}
              stat_prefix: default_edge_0_0_0_0_80
  RouteConfiguration default/edge/0.0.0.0:80:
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
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: httproute/default/web/rule/1
            match: {path_separated_prefix: /no-backend}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httproute/default/web/rule/0
            match: {path_separated_prefix: /several}
            route:
              $defaults: http-route
              cluster: web.default.svc.cluster.local:1
              request_mirror_policies:
                - cluster: web.default.svc.cluster.local:2 (mirror)
                  disable_shadow_host_suffix_append: true
                  runtime_fraction: {default_value: {denominator: MILLION, numerator: 1000000}}
                - cluster: web.default.svc.cluster.local:1 (mirror)
                  disable_shadow_host_suffix_append: true
                  runtime_fraction: {default_value: {denominator: MILLION, numerator: 50000}}
                - cluster: web.default.svc.cluster.local:2 (mirror)
                  disable_shadow_host_suffix_append: true
                  runtime_fraction: {default_value: {denominator: MILLION, numerator: 333333}}
                - cluster: web.default.svc.cluster.local:2 (mirror)
                  disable_shadow_host_suffix_append: true
                  runtime_fraction: {default_value: {denominator: MILLION, numerator: 200000}}
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
  Cluster web.default.svc.cluster.local:1:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_1
  Cluster web.default.svc.cluster.local:1 (mirror):
    $defaults: cluster plaintext least-request
    alt_stat_name: web_default_svc_cluster_local_1/mirror
    circuit_breakers:
      thresholds: [{max_connections: 4294967295, max_pending_requests: 1024, max_requests: 1024, max_retries: 1024}]
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: web.default.svc.cluster.local:1}
    metadata: {filter_metadata: {steerway: {service: web.default.svc.cluster.local:1}}}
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
  Cluster web.default.svc.cluster.local:2:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_2
  Cluster web.default.svc.cluster.local:2 (mirror):
    $defaults: cluster plaintext least-request
    alt_stat_name: web_default_svc_cluster_local_2/mirror
    circuit_breakers:
      thresholds: [{max_connections: 4294967295, max_pending_requests: 1024, max_requests: 1024, max_retries: 1024}]
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: web.default.svc.cluster.local:2}
    metadata: {filter_metadata: {steerway: {service: web.default.svc.cluster.local:2}}}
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
  Cluster web.default.svc.cluster.local:3:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_3
  Cluster web.default.svc.cluster.local:3 (mirror):
    $defaults: cluster plaintext least-request
    alt_stat_name: web_default_svc_cluster_local_3/mirror
    circuit_breakers:
      thresholds: [{max_connections: 4294967295, max_pending_requests: 1024, max_requests: 1024, max_retries: 1024}]
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: web.default.svc.cluster.local:3}
    metadata: {filter_metadata: {steerway: {service: web.default.svc.cluster.local:3}}}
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
  identities: [steerway://gateway/default/edge/uid-edge]
gRPC:
  Listener web.default.svc.cluster.local:1: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:2: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:3: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:1: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:2: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:3: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:1: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.default.svc.cluster.local:2: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.default.svc.cluster.local:3: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:1: {}
  ClusterLoadAssignment web.default.svc.cluster.local:2: {}
  ClusterLoadAssignment web.default.svc.cluster.local:3: {}
