Envoy edge:
  Listener edge/0.0.0.0:80:
    address: {socket_address: {address: 0.0.0.0, port_value: 80}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              "@type": /envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
              access_log:
                - name: envoy.access_loggers.stdout
                  typed_config:
                    "@type": /envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                    log_format:
                      json_format:
                        attempts: "%UPSTREAM_REQUEST_ATTEMPT_COUNT%"
                        backend: "%UPSTREAM_HOST%"
                        backend_error: "%UPSTREAM_TRANSPORT_FAILURE_REASON%"
                        bytes_received: "%BYTES_RECEIVED%"
                        bytes_sent: "%BYTES_SENT%"
                        client: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
                        details: "%RESPONSE_CODE_DETAILS%"
                        duration_ms: "%DURATION%"
                        flags: "%RESPONSE_FLAGS%"
                        grpc_status: "%TRAILER(GRPC-STATUS)%"
                        host: "%REQ(X-ENVOY-ORIGINAL-HOST?:AUTHORITY)%"
                        method: "%REQ(:METHOD)%"
                        path: "%PATH(NQ:ORIG_OR_PATH)%"
                        protocol: "%PROTOCOL%"
                        request_id: "%REQ(X-REQUEST-ID):128%"
                        route: "%ROUTE_NAME%"
                        service: "%CLUSTER_METADATA(steerway:service)%"
                        status: "%RESPONSE_CODE%"
                        time: "%START_TIME%"
                        trace_id: "%TRACE_ID%"
                        traceparent: "%REQ(TRACEPARENT):55%"
                        user_agent: "%REQ(USER-AGENT):256%"
              common_http_protocol_options: {idle_timeout: 3600s, max_headers_count: 1000}
              delayed_close_timeout: 0s
              http2_protocol_options:
                initial_connection_window_size: 2147483647
                initial_stream_window_size: 1048576
                max_concurrent_streams: 1000
              http_filters:
                - name: steerway.select
                  disabled: true
                  typed_config: {"@type": /envoy.extensions.filters.http.set_filter_state.v3.Config}
                - {name: steerway.error_pages, disabled: true, typed_config: {"@type": /envoy.extensions.filters.http.lua.v3.Lua}}
                - name: steerway.request
                  typed_config: {"@type": /envoy.extensions.filters.http.lua.v3.Lua, clear_route_cache: false}
                - name: steerway.addresses
                  config_discovery:
                    config_source: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}
                    type_urls:
                      - /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                      - /envoy.extensions.filters.http.lua.v3.Lua
                  disabled: true
                - name: envoy.filters.http.grpc_web
                  disabled: true
                  typed_config: {"@type": /envoy.extensions.filters.http.grpc_web.v3.GrpcWeb}
                - name: envoy.filters.http.cors
                  disabled: true
                  typed_config: {"@type": /envoy.extensions.filters.http.cors.v3.Cors}
                - name: steerway.client_rate_limit
                  disabled: true
                  typed_config: {"@type": /envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit, stat_prefix: unused}
                - name: steerway.global_client_rate_limit
                  config_discovery:
                    config_source: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}
                    type_urls:
                      - /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                      - /envoy.extensions.filters.http.lua.v3.Lua
                  disabled: true
                - name: steerway.count_request_body
                  config_discovery:
                    config_source: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}
                    type_urls:
                      - /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                      - /envoy.extensions.filters.http.lua.v3.Lua
                  disabled: true
                - name: steerway.basic_auth
                  config_discovery:
                    config_source: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}
                    type_urls:
                      - /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                      - /envoy.extensions.filters.http.lua.v3.Lua
                  disabled: true
                - name: steerway.oidc
                  config_discovery:
                    config_source: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}
                    type_urls:
                      - /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                      - /envoy.extensions.filters.http.lua.v3.Lua
                  disabled: true
                - name: steerway.jwt
                  config_discovery:
                    config_source: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}
                    type_urls:
                      - /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                      - /envoy.extensions.filters.http.lua.v3.Lua
                  disabled: true
                - name: steerway.external_auth
                  config_discovery:
                    config_source: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}
                    type_urls:
                      - /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                      - /envoy.extensions.filters.http.lua.v3.Lua
                  disabled: true
                - name: steerway.script
                  disabled: true
                  typed_config: {"@type": /envoy.extensions.filters.http.lua.v3.Lua, clear_route_cache: false}
                - name: steerway.rate_limit
                  disabled: true
                  typed_config: {"@type": /envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit, stat_prefix: unused}
                - name: steerway.global_rate_limit
                  config_discovery:
                    config_source: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}
                    type_urls:
                      - /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                      - /envoy.extensions.filters.http.lua.v3.Lua
                  disabled: true
                - name: steerway.descriptor_rate_limit
                  config_discovery:
                    config_source: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}
                    type_urls:
                      - /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                      - /envoy.extensions.filters.http.lua.v3.Lua
                  disabled: true
                - name: steerway.max_request_body
                  config_discovery:
                    config_source: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}
                    type_urls:
                      - /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                      - /envoy.extensions.filters.http.lua.v3.Lua
                  disabled: true
                - name: steerway.gzip
                  disabled: true
                  typed_config:
                    "@type": /envoy.extensions.filters.http.compressor.v3.Compressor
                    compressor_library:
                      name: gzip
                      typed_config: {"@type": /envoy.extensions.compression.gzip.compressor.v3.Gzip, window_bits: 15}
                    response_direction_config: {common_config: {min_content_length: 256}, uncompressible_response_codes: [206]}
                - name: steerway.brotli
                  disabled: true
                  typed_config:
                    "@type": /envoy.extensions.filters.http.compressor.v3.Compressor
                    compressor_library:
                      name: brotli
                      typed_config: {"@type": /envoy.extensions.compression.brotli.compressor.v3.Brotli}
                    response_direction_config: {common_config: {min_content_length: 256}, uncompressible_response_codes: [206]}
                - name: steerway.compressor
                  config_discovery:
                    config_source: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}
                    type_urls:
                      - /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                      - /envoy.extensions.filters.http.lua.v3.Lua
                  disabled: true
                - name: envoy.filters.http.router
                  typed_config:
                    "@type": /envoy.extensions.filters.http.router.v3.Router
                    upstream_http_filters:
                      - name: steerway.attempt
                        typed_config:
                          "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                          extension_config:
                            name: steerway.attempt
                            typed_config: {"@type": /envoy.extensions.filters.http.lua.v3.Lua, clear_route_cache: false}
                          xds_matcher:
                            matcher_list:
                              matchers:
                                - on_match:
                                    action:
                                      name: skip
                                      typed_config: {"@type": /envoy.extensions.filters.common.matcher.action.v3.SkipFilter}
                                  predicate:
                                    not_matcher:
                                      single_predicate:
                                        input:
                                          name: header
                                          typed_config:
                                            "@type": /envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                                            header_name: x-envoy-is-timeout-retry
                                        value_match: {exact: "true"}
                      - name: envoy.filters.http.upstream_codec
                        typed_config: {"@type": /envoy.extensions.filters.http.upstream_codec.v3.UpstreamCodec}
              http_protocol_options:
                accept_http_10: true
                default_host_for_http_10: 0.0.0.0:80
                ignore_http_11_upgrade: [{safe_regex: {regex: "TLS/.*"}}]
              merge_slashes: true
              normalize_path: true
              path_with_escaped_slashes_action: KEEP_UNCHANGED
              rds: {config_source: {ads: {}, initial_fetch_timeout: 0s}, route_config_name: edge/0.0.0.0:80}
              request_headers_timeout: 10s
              stat_prefix: edge_0_0_0_0_80
              stream_idle_timeout: 300s
              strip_trailing_host_dot: true
              upgrade_configs: [{upgrade_type: websocket}]
              use_remote_address: true
    per_connection_buffer_limit_bytes: 32768
    socket_options:
      - {name: "9", int_value: "1", level: "1"}
      - {name: "4", int_value: "45", level: "6"}
      - {name: "5", int_value: "9", level: "6"}
      - {name: "6", int_value: "5", level: "6"}
  RouteConfiguration edge/0.0.0.0:80:
    ignore_port_in_host_matching: true
    most_specific_header_mutations_wins: true
    typed_per_filter_config:
      steerway.attempt:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 509d9b53)}
      steerway.request:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 4e9d035a)}
    virtual_hosts:
      - name: "*"
        domains: ["*"]
        include_is_timeout_retry_header: true
        request_body_buffer_limit: "1048576"
        routes:
          - name: route/0
            match: {prefix: /}
            route:
              cluster: web
              retry_policy:
                host_selection_retry_max_attempts: "200"
                num_retries: 5
                per_try_timeout: 15s
                retry_back_off: {base_interval: 0.001s}
                retry_host_predicate:
                  - name: previous_hosts
                    typed_config: {"@type": /envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate}
                retry_on: "connect-failure,refused-stream,reset-before-request"
              timeout: 0s
  TypedExtensionConfig steerway.addresses:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        on_no_match:
          action:
            name: ExecuteFilterAction
            typed_config:
              "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
              typed_config:
                name: HTTPFault
                typed_config:
                  "@type": /envoy.extensions.filters.http.fault.v3.HTTPFault
                  abort: {http_status: 503, percentage: {denominator: MILLION, numerator: 1000000}}
  TypedExtensionConfig steerway.basic_auth:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        on_no_match:
          action:
            name: ExecuteFilterAction
            typed_config:
              "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
              typed_config:
                name: HTTPFault
                typed_config:
                  "@type": /envoy.extensions.filters.http.fault.v3.HTTPFault
                  abort: {http_status: 503, percentage: {denominator: MILLION, numerator: 1000000}}
  TypedExtensionConfig steerway.compressor:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        on_no_match:
          action:
            name: ExecuteFilterAction
            typed_config:
              "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
              typed_config:
                name: HTTPFault
                typed_config:
                  "@type": /envoy.extensions.filters.http.fault.v3.HTTPFault
                  abort: {http_status: 503, percentage: {denominator: MILLION, numerator: 1000000}}
  TypedExtensionConfig steerway.count_request_body:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        on_no_match:
          action:
            name: ExecuteFilterAction
            typed_config:
              "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
              typed_config:
                name: HTTPFault
                typed_config:
                  "@type": /envoy.extensions.filters.http.fault.v3.HTTPFault
                  abort: {http_status: 503, percentage: {denominator: MILLION, numerator: 1000000}}
  TypedExtensionConfig steerway.descriptor_rate_limit:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        on_no_match:
          action:
            name: ExecuteFilterAction
            typed_config:
              "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
              typed_config:
                name: HTTPFault
                typed_config:
                  "@type": /envoy.extensions.filters.http.fault.v3.HTTPFault
                  abort: {http_status: 503, percentage: {denominator: MILLION, numerator: 1000000}}
  TypedExtensionConfig steerway.external_auth:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        on_no_match:
          action:
            name: ExecuteFilterAction
            typed_config:
              "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
              typed_config:
                name: HTTPFault
                typed_config:
                  "@type": /envoy.extensions.filters.http.fault.v3.HTTPFault
                  abort: {http_status: 503, percentage: {denominator: MILLION, numerator: 1000000}}
  TypedExtensionConfig steerway.global_client_rate_limit:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        on_no_match:
          action:
            name: ExecuteFilterAction
            typed_config:
              "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
              typed_config:
                name: HTTPFault
                typed_config:
                  "@type": /envoy.extensions.filters.http.fault.v3.HTTPFault
                  abort: {http_status: 503, percentage: {denominator: MILLION, numerator: 1000000}}
  TypedExtensionConfig steerway.global_rate_limit:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        on_no_match:
          action:
            name: ExecuteFilterAction
            typed_config:
              "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
              typed_config:
                name: HTTPFault
                typed_config:
                  "@type": /envoy.extensions.filters.http.fault.v3.HTTPFault
                  abort: {http_status: 503, percentage: {denominator: MILLION, numerator: 1000000}}
  TypedExtensionConfig steerway.jwt:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        on_no_match:
          action:
            name: ExecuteFilterAction
            typed_config:
              "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
              typed_config:
                name: HTTPFault
                typed_config:
                  "@type": /envoy.extensions.filters.http.fault.v3.HTTPFault
                  abort: {http_status: 503, percentage: {denominator: MILLION, numerator: 1000000}}
  TypedExtensionConfig steerway.max_request_body:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        on_no_match:
          action:
            name: ExecuteFilterAction
            typed_config:
              "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
              typed_config:
                name: HTTPFault
                typed_config:
                  "@type": /envoy.extensions.filters.http.fault.v3.HTTPFault
                  abort: {http_status: 503, percentage: {denominator: MILLION, numerator: 1000000}}
  TypedExtensionConfig steerway.oidc:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        on_no_match:
          action:
            name: ExecuteFilterAction
            typed_config:
              "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
              typed_config:
                name: HTTPFault
                typed_config:
                  "@type": /envoy.extensions.filters.http.fault.v3.HTTPFault
                  abort: {http_status: 503, percentage: {denominator: MILLION, numerator: 1000000}}
  Cluster web:
    alt_stat_name: web
    circuit_breakers:
      thresholds:
        - {max_connections: 4294967295, max_pending_requests: 4294967295, max_requests: 4294967295, max_retries: 4294967295}
    common_lb_config: {healthy_panic_threshold: {value: 1.0}, update_merge_window: 0s}
    connect_timeout: 1.200s
    eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
    ignore_health_on_host_removal: true
    lb_policy: LEAST_REQUEST
    least_request_lb_config: {active_request_bias: {runtime_key: steerway.active_request_bias}, choice_count: 5}
    metadata: {filter_metadata: {steerway: {service: web}}}
    outlier_detection:
      base_ejection_time: 0.600s
      consecutive_5xx: 10
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 100
      enforcing_failure_percentage: 0
      enforcing_local_origin_success_rate: 0
      enforcing_success_rate: 0
      failure_percentage_minimum_hosts: 2
      failure_percentage_request_volume: 10
      failure_percentage_threshold: 85
      interval: 2s
      max_ejection_percent: 100
      max_ejection_time: 30s
      split_external_local_origin_errors: true
      successful_active_health_check_uneject_host: false
    per_connection_buffer_limit_bytes: 32768
    type: EDS
    typed_extension_protocol_options:
      envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
        "@type": /envoy.extensions.upstreams.http.v3.HttpProtocolOptions
        common_http_protocol_options: {idle_timeout: 4s, max_headers_count: 1000}
        explicit_http_config: {http_protocol_options: {}}
    upstream_connection_options: {tcp_keepalive: {keepalive_interval: 5, keepalive_probes: 3, keepalive_time: 10}}
gRPC:
  Listener web:
    api_listener:
      api_listener:
        "@type": /envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
        http_filters:
          - {name: envoy.filters.http.router, typed_config: {"@type": /envoy.extensions.filters.http.router.v3.Router}}
        rds: {config_source: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}, route_config_name: web}
  RouteConfiguration web: {virtual_hosts: [{name: web, domains: ["*"], routes: [{match: {prefix: /}, route: {cluster: web}}]}]}
  Cluster web:
    circuit_breakers: {thresholds: [{max_requests: 1024}]}
    eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}}
    load_balancing_policy:
      policies:
        - typed_extension_config:
            name: envoy.load_balancing_policies.round_robin
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin}
    lrs_server: {self: {}}
    type: EDS
  ClusterLoadAssignment web:
    endpoints:
      - lb_endpoints:
          - endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 8080}}}
            health_status: HEALTHY
            load_balancing_weight: 1
        load_balancing_weight: 1
        locality: {}
