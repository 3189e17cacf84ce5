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
        metadata:
          filter_metadata:
            steerway.request: {":guards": true, ":regex": true, x-a: {x-a: true}, x-d: {x-d: true}, x-user: {x-user: true}}
        routes:
          - name: grpcroute/default/api/rule/2
            match: {prefix: /shop.Filters/}
            request_headers_to_add: [{append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-a, value: b}}]
            response_headers_to_remove: [x-c]
            route:
              $defaults: grpc-route
              request_mirror_policies:
                - cluster: api.default.svc.cluster.local:2/grpc (mirror)
                  disable_shadow_host_suffix_append: true
                  runtime_fraction: {default_value: {denominator: MILLION, numerator: 1000000}}
              weighted_clusters:
                clusters:
                  - name: api.default.svc.cluster.local:2/grpc
                    request_headers_to_add: [{header: {key: x-d, value: e}}]
                    weight: 1
                  - {name: api.default.svc.cluster.local:3, weight: 1}
          - name: grpcroute/default/api/rule/1
            match: {safe_regex: {regex: "/(?:shop\\..*)/(?:List.*)"}}
            route: {$defaults: grpc-route, cluster: api.default.svc.cluster.local:1}
          - name: grpcroute/default/api/rule/1
            match: {path: /shop.Cart/Put}
            metadata: {filter_metadata: {steerway.request: {index: 2.0}}}
            route: {$defaults: grpc-route, cluster: api.default.svc.cluster.local:1}
          - name: grpcroute/default/api/rule/1
            match: {prefix: /shop.Cart/}
            metadata: {filter_metadata: {steerway.request: {index: 3.0}}}
            route: {$defaults: grpc-route, cluster: api.default.svc.cluster.local:1}
          - name: grpcroute/default/api/rule/1
            match: {safe_regex: {regex: "/(?:[^/]+)/(?:Watch.*)"}}
            metadata: {filter_metadata: {steerway.request: {index: 4.0}}}
            route: {$defaults: grpc-route, cluster: api.default.svc.cluster.local:1}
          - name: grpcroute/default/api/rule/1
            match: {safe_regex: {regex: "/[^/]+/Get"}}
            metadata: {filter_metadata: {steerway.request: {index: 5.0}}}
            route: {$defaults: grpc-route, cluster: api.default.svc.cluster.local:1}
          - name: grpcroute/default/api/rule/1
            match: {headers: [{name: x-user, string_match: {exact: a}}], prefix: /}
            metadata: {filter_metadata: {steerway.request: {index: 6.0}}}
            route: {$defaults: grpc-route, cluster: api.default.svc.cluster.local:1}
          - name: grpcroute/default/api/rule/0
            match: {prefix: /}
            direct_response: {status: 503}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
  Cluster api.default.svc.cluster.local:1:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http2
    alt_stat_name: api_default_svc_cluster_local_1
  Cluster api.default.svc.cluster.local:2:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: api_default_svc_cluster_local_2
  Cluster api.default.svc.cluster.local:2/grpc:
    $defaults: cluster buffer no-limits plaintext least-request panic outliers to-http2
    alt_stat_name: api_default_svc_cluster_local_2/grpc
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: api.default.svc.cluster.local:2}
    metadata: {filter_metadata: {steerway: {service: api.default.svc.cluster.local:2}}}
    type: EDS
  Cluster api.default.svc.cluster.local:2/grpc (mirror):
    $defaults: cluster plaintext least-request
    alt_stat_name: api_default_svc_cluster_local_2/grpc/mirror
    circuit_breakers:
      thresholds: [{max_connections: 4294967295, max_pending_requests: 1024, max_requests: 1024, max_retries: 1024}]
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: api.default.svc.cluster.local:2}
    metadata: {filter_metadata: {steerway: {service: api.default.svc.cluster.local:2}}}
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
        common_http_protocol_options: {idle_timeout: 240s, max_headers_count: 1000, max_stream_duration: 60s}
        explicit_http_config:
          http2_protocol_options:
            connection_keepalive: {connection_idle_interval: 1s, timeout: 1s}
            initial_connection_window_size: 2147483647
            initial_stream_window_size: 67108864
            max_concurrent_streams: 1000
    upstream_bind_config: {socket_options: [{name: "18", int_value: "1000", level: "6"}]}
  Cluster api.default.svc.cluster.local:3:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http2
    alt_stat_name: api_default_svc_cluster_local_3
  identities: [steerway://gateway/default/edge/uid-edge]
gRPC:
  Listener api.default.svc.cluster.local:1: {$defaults: api-listener}
  Listener api.default.svc.cluster.local:2: {$defaults: api-listener}
  Listener api.default.svc.cluster.local:3: {$defaults: api-listener}
  RouteConfiguration api.default.svc.cluster.local:1: {$defaults: to-itself}
  RouteConfiguration api.default.svc.cluster.local:2: {$defaults: to-itself}
  RouteConfiguration api.default.svc.cluster.local:3: {$defaults: to-itself}
  Cluster api.default.svc.cluster.local:1: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster api.default.svc.cluster.local:2: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster api.default.svc.cluster.local:3: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment api.default.svc.cluster.local:1: {}
  ClusterLoadAssignment api.default.svc.cluster.local:2: {}
  ClusterLoadAssignment api.default.svc.cluster.local:3: {}
--- # step 2
Envoy default/edge:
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
        metadata:
          filter_metadata:
            steerway.request: {":guards": true, ":regex": true, x-a: {x-a: true}, x-d: {x-d: true}, x-user: {x-user: true}}
        routes:
          - name: grpcroute/default/api/rule/2
            match: {prefix: /shop.Filters/}
            request_headers_to_add: [{append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-a, value: b}}]
            response_headers_to_remove: [x-c]
            route:
              $defaults: grpc-route
              request_mirror_policies:
                - cluster: api.default.svc.cluster.local:2 (mirror)
                  disable_shadow_host_suffix_append: true
                  runtime_fraction: {default_value: {denominator: MILLION, numerator: 1000000}}
              weighted_clusters:
                clusters:
                  - {name: api.default.svc.cluster.local:2, request_headers_to_add: [{header: {key: x-d, value: e}}], weight: 1}
                  - {name: api.default.svc.cluster.local:3, weight: 1}
          - name: grpcroute/default/api/rule/1
            match: {safe_regex: {regex: "/(?:shop\\..*)/(?:List.*)"}}
            route: {$defaults: grpc-route, cluster: api.default.svc.cluster.local:1}
          - name: grpcroute/default/api/rule/1
            match: {path: /shop.Cart/Put}
            metadata: {filter_metadata: {steerway.request: {index: 2.0}}}
            route: {$defaults: grpc-route, cluster: api.default.svc.cluster.local:1}
          - name: grpcroute/default/api/rule/1
            match: {prefix: /shop.Cart/}
            metadata: {filter_metadata: {steerway.request: {index: 3.0}}}
            route: {$defaults: grpc-route, cluster: api.default.svc.cluster.local:1}
          - name: grpcroute/default/api/rule/1
            match: {safe_regex: {regex: "/(?:[^/]+)/(?:Watch.*)"}}
            metadata: {filter_metadata: {steerway.request: {index: 4.0}}}
            route: {$defaults: grpc-route, cluster: api.default.svc.cluster.local:1}
          - name: grpcroute/default/api/rule/1
            match: {safe_regex: {regex: "/[^/]+/Get"}}
            metadata: {filter_metadata: {steerway.request: {index: 5.0}}}
            route: {$defaults: grpc-route, cluster: api.default.svc.cluster.local:1}
          - name: grpcroute/default/api/rule/1
            match: {headers: [{name: x-user, string_match: {exact: a}}], prefix: /}
            metadata: {filter_metadata: {steerway.request: {index: 6.0}}}
            route: {$defaults: grpc-route, cluster: api.default.svc.cluster.local:1}
          - name: grpcroute/default/api/rule/0
            match: {prefix: /}
            direct_response: {status: 503}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
  Cluster api.default.svc.cluster.local:2:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http2
    alt_stat_name: api_default_svc_cluster_local_2
  Cluster api.default.svc.cluster.local:2 (mirror):
    $defaults: cluster plaintext least-request
    alt_stat_name: api_default_svc_cluster_local_2/mirror
    circuit_breakers:
      thresholds: [{max_connections: 4294967295, max_pending_requests: 1024, max_requests: 1024, max_retries: 1024}]
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: api.default.svc.cluster.local:2}
    metadata: {filter_metadata: {steerway: {service: api.default.svc.cluster.local:2}}}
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
        common_http_protocol_options: {idle_timeout: 240s, max_headers_count: 1000, max_stream_duration: 60s}
        explicit_http_config:
          http2_protocol_options:
            connection_keepalive: {connection_idle_interval: 1s, timeout: 1s}
            initial_connection_window_size: 2147483647
            initial_stream_window_size: 67108864
            max_concurrent_streams: 1000
    upstream_bind_config: {socket_options: [{name: "18", int_value: "1000", level: "6"}]}
  Cluster api.default.svc.cluster.local:2/grpc: (removed)
  Cluster api.default.svc.cluster.local:2/grpc (mirror): (removed)
