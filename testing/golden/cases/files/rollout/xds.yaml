Envoy edge:
  Listener edge/0.0.0.0:8080:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 8080}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm rds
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
                - name: envoy.access_loggers.http_grpc
                  filter:
                    or_filter:
                      filters:
                        - and_filter:
                            filters:
                              - metadata_filter:
                                  match_if_key_not_found: false
                                  matcher:
                                    filter: steerway.rollout
                                    path: [{key: sampling}]
                                    value: {string_match: {exact: "1"}}
                              - runtime_filter:
                                  percent_sampled: {denominator: MILLION, numerator: 1000000}
                                  runtime_key: steerway.rollout.one_in_1
                                  use_independent_randomness: true
                        - and_filter:
                            filters:
                              - metadata_filter:
                                  match_if_key_not_found: false
                                  matcher:
                                    filter: steerway.rollout
                                    path: [{key: sampling}]
                                    value: {string_match: {exact: "10"}}
                              - runtime_filter:
                                  percent_sampled: {denominator: MILLION, numerator: 100000}
                                  runtime_key: steerway.rollout.one_in_10
                                  use_independent_randomness: true
                        - and_filter:
                            filters:
                              - metadata_filter:
                                  match_if_key_not_found: false
                                  matcher:
                                    filter: steerway.rollout
                                    path: [{key: sampling}]
                                    value: {string_match: {exact: "100"}}
                              - runtime_filter:
                                  percent_sampled: {denominator: MILLION, numerator: 10000}
                                  runtime_key: steerway.rollout.one_in_100
                                  use_independent_randomness: true
                        - and_filter:
                            filters:
                              - metadata_filter:
                                  match_if_key_not_found: false
                                  matcher:
                                    filter: steerway.rollout
                                    path: [{key: sampling}]
                                    value: {string_match: {exact: "1000"}}
                              - runtime_filter:
                                  percent_sampled: {denominator: MILLION, numerator: 1000}
                                  runtime_key: steerway.rollout.one_in_1000
                                  use_independent_randomness: true
                  typed_config:
                    "@type": /envoy.extensions.access_loggers.grpc.v3.HttpGrpcAccessLogConfig
                    additional_request_headers_to_log: [x-envoy-original-host]
                    additional_response_headers_to_log: [grpc-status]
                    additional_response_trailers_to_log: [grpc-status]
                    common_config:
                      buffer_flush_interval: 0.200s
                      buffer_size_bytes: 65536
                      custom_tags:
                        - metadata: {kind: {request: {}}, metadata_key: {key: steerway.rollout, path: [{key: tag}]}}
                          tag: steerway.rollout
                      grpc_service: {envoy_grpc: {authority: steerway, cluster_name: steerway_xds}}
                      log_name: edge/0.0.0.0:8080
                      transport_api_version: V3
              http_filters:
                - name: steerway.rollout
                  config_discovery:
                    config_source: {ads: {}, initial_fetch_timeout: 0s}
                    type_urls: [/envoy.extensions.filters.http.set_metadata.v3.Config]
                - name: steerway.select
                  disabled: true
                  typed_config: {"@type": /envoy.extensions.filters.http.set_filter_state.v3.Config}
                - {name: steerway.error_pages, disabled: true, typed_config: {"@type": /envoy.extensions.filters.http.lua.v3.Lua}}
                - name: steerway.request
                  typed_config: {"@type": /envoy.extensions.filters.http.lua.v3.Lua, clear_route_cache: false}
                - {$defaults: slot, name: steerway.addresses}
                - name: envoy.filters.http.grpc_web
                  disabled: true
                  typed_config: {"@type": /envoy.extensions.filters.http.grpc_web.v3.GrpcWeb}
                - name: envoy.filters.http.cors
                  disabled: true
                  typed_config: {"@type": /envoy.extensions.filters.http.cors.v3.Cors}
                - name: steerway.client_rate_limit
                  disabled: true
                  typed_config: {"@type": /envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit, stat_prefix: unused}
                - {$defaults: slot, name: steerway.global_client_rate_limit}
                - {$defaults: slot, name: steerway.count_request_body}
                - {$defaults: slot, name: steerway.basic_auth}
                - {$defaults: slot, name: steerway.oidc}
                - {$defaults: slot, name: steerway.jwt}
                - {$defaults: slot, name: steerway.external_auth}
                - name: steerway.script
                  disabled: true
                  typed_config: {"@type": /envoy.extensions.filters.http.lua.v3.Lua, clear_route_cache: false}
                - name: steerway.rate_limit
                  disabled: true
                  typed_config: {"@type": /envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit, stat_prefix: unused}
                - {$defaults: slot, name: steerway.global_rate_limit}
                - {$defaults: slot, name: steerway.descriptor_rate_limit}
                - {$defaults: slot, name: steerway.max_request_body}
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
                - {$defaults: slot, name: steerway.compressor}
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
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:8080}
              stat_prefix: edge_0_0_0_0_8080
  RouteConfiguration edge/0.0.0.0:8080:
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
  TypedExtensionConfig steerway.rollout:
    typed_config:
      "@type": /envoy.extensions.filters.http.set_metadata.v3.Config
      metadata: [{metadata_namespace: steerway.rollout, value: {}}]
  Cluster web:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web
Envoy hasty:
  Listener hasty/0.0.0.0:5432:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 5432}}
    filter_chains: [{filters: [{$defaults: ecds, name: hasty/0.0.0.0:5432}]}]
  TypedExtensionConfig hasty/0.0.0.0:5432:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: web, stat_prefix: hasty_0_0_0_0_5432}
  TypedExtensionConfig steerway.rollout:
    typed_config:
      "@type": /envoy.extensions.filters.http.set_metadata.v3.Config
      metadata: [{metadata_namespace: steerway.rollout, value: {}}]
  Cluster web:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic to-http1
    alt_stat_name: web
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 100
gRPC:
  Listener web: {$defaults: api-listener}
  RouteConfiguration web: {$defaults: to-itself}
  Cluster web: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 8080}}}}]
        load_balancing_weight: 1
        locality: {}
