Envoy edge:
  Listener edge/0.0.0.0:443:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 443}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-filters rds
              access_log:
                - name: envoy.access_loggers.stdout
                  filter:
                    or_filter:
                      filters:
                        - {response_flag_filter: {}}
                        - status_code_filter:
                            comparison: {op: GE, value: {default_value: 400, runtime_key: steerway.access_log.min_status}}
                        - and_filter:
                            filters:
                              - header_filter:
                                  header: {name: content-type, string_match: {safe_regex: {regex: "application/grpc.*"}}}
                              - {grpc_status_filter: {exclude: true, statuses: [OK]}}
                        - duration_filter:
                            comparison: {op: GE, value: {default_value: 1000, runtime_key: steerway.access_log.min_duration}}
                        - runtime_filter:
                            percent_sampled: {denominator: MILLION, numerator: 10000}
                            runtime_key: steerway.access_log.sample
                            use_independent_randomness: true
                  typed_config:
                    "@type": /envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                    log_format:
                      json_format:
                        region: "100%% north"
                        request.x-tenant: "%REQ(x-tenant)%"
                        response.content-type: "%RESP(content-type)%"
                        status: "%RESPONSE_CODE%"
                        time: "%START_TIME%"
                - name: envoy.access_loggers.open_telemetry
                  filter:
                    or_filter:
                      filters:
                        - {response_flag_filter: {}}
                        - status_code_filter:
                            comparison: {op: GE, value: {default_value: 400, runtime_key: steerway.access_log.min_status}}
                        - and_filter:
                            filters:
                              - header_filter:
                                  header: {name: content-type, string_match: {safe_regex: {regex: "application/grpc.*"}}}
                              - {grpc_status_filter: {exclude: true, statuses: [OK]}}
                        - duration_filter:
                            comparison: {op: GE, value: {default_value: 1000, runtime_key: steerway.access_log.min_duration}}
                        - runtime_filter:
                            percent_sampled: {denominator: MILLION, numerator: 10000}
                            runtime_key: steerway.access_log.sample
                            use_independent_randomness: true
                  typed_config:
                    "@type": /envoy.extensions.access_loggers.open_telemetry.v3.OpenTelemetryAccessLogConfig
                    attributes:
                      values:
                        - {key: time, value: {string_value: "%START_TIME%"}}
                        - {key: status, value: {string_value: "%RESPONSE_CODE%"}}
                        - {key: request.x-tenant, value: {string_value: "%REQ(x-tenant)%"}}
                        - {key: response.content-type, value: {string_value: "%RESP(content-type)%"}}
                        - {key: region, value: {string_value: "100%% north"}}
                    common_config:
                      grpc_service: {envoy_grpc: {authority: steerway, cluster_name: collector/grpc}}
                      log_name: access
                    resource_attributes: {values: [{key: service.name, value: {string_value: edge}}]}
              early_header_mutation_extensions:
                - name: header_mutation
                  typed_config:
                    "@type": /envoy.extensions.http.early_header_mutation.header_mutation.v3.HeaderMutation
                    mutations:
                      - {remove: forwarded}
                      - {remove: x-forwarded-for}
                      - {remove: x-forwarded-host}
                      - {remove: x-forwarded-port}
                      - {remove: x-real-ip}
              forward_client_cert_details: SANITIZE_SET
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:443}
              server_name: shop
              set_current_client_cert_details: {dns: true, subject: true, uri: true}
              stat_prefix: edge_0_0_0_0_443
              tracing:
                custom_tags: [{request_header: {name: ":authority", default_value: "-"}, tag: http.url}]
                operation: "%ROUTE_NAME%"
                provider:
                  name: envoy.tracers.opentelemetry
                  typed_config:
                    "@type": /envoy.config.trace.v3.OpenTelemetryConfig
                    grpc_service: {envoy_grpc: {authority: steerway, cluster_name: collector/grpc}}
                    sampler:
                      name: envoy.tracers.opentelemetry.samplers.parent_based
                      typed_config:
                        "@type": /envoy.extensions.tracers.opentelemetry.samplers.v3.ParentBasedSamplerConfig
                        wrapped_sampler:
                          name: envoy.tracers.opentelemetry.samplers.trace_id_ratio_based
                          typed_config:
                            "@type": /envoy.extensions.tracers.opentelemetry.samplers.v3.TraceIdRatioBasedSamplerConfig
                            sampling_percentage: {denominator: MILLION, numerator: 5000}
                    service_name: shop
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              combined_validation_context:
                default_validation_context: {}
                validation_context_sds_secret_config: {name: edge/0.0.0.0:443/(clients), sds_config: {$defaults: ads}}
              tls_certificate_sds_secret_configs:
                - {name: edge/0.0.0.0:443, sds_config: {$defaults: ads}}
                - {name: edge/0.0.0.0:443/certificate-1, sds_config: {$defaults: ads}}
              tls_params:
                cipher_suites: [ECDHE-ECDSA-AES256-GCM-SHA384]
                tls_maximum_protocol_version: TLSv1_3
                tls_minimum_protocol_version: TLSv1_2
            require_client_certificate: false
        transport_socket_connect_timeout: 10s
      - filter_chain_match: {source_prefix_ranges: [{address_prefix: 10.0.0.0, prefix_len: 8}]}
        filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: rds
              "@type": /envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
              access_log:
                - name: envoy.access_loggers.stdout
                  filter:
                    or_filter:
                      filters:
                        - {response_flag_filter: {}}
                        - status_code_filter:
                            comparison: {op: GE, value: {default_value: 400, runtime_key: steerway.access_log.min_status}}
                        - and_filter:
                            filters:
                              - header_filter:
                                  header: {name: content-type, string_match: {safe_regex: {regex: "application/grpc.*"}}}
                              - {grpc_status_filter: {exclude: true, statuses: [OK]}}
                        - duration_filter:
                            comparison: {op: GE, value: {default_value: 1000, runtime_key: steerway.access_log.min_duration}}
                        - runtime_filter:
                            percent_sampled: {denominator: MILLION, numerator: 10000}
                            runtime_key: steerway.access_log.sample
                            use_independent_randomness: true
                  typed_config:
                    "@type": /envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                    log_format:
                      json_format:
                        region: "100%% north"
                        request.x-tenant: "%REQ(x-tenant)%"
                        response.content-type: "%RESP(content-type)%"
                        status: "%RESPONSE_CODE%"
                        time: "%START_TIME%"
                - name: envoy.access_loggers.open_telemetry
                  filter:
                    or_filter:
                      filters:
                        - {response_flag_filter: {}}
                        - status_code_filter:
                            comparison: {op: GE, value: {default_value: 400, runtime_key: steerway.access_log.min_status}}
                        - and_filter:
                            filters:
                              - header_filter:
                                  header: {name: content-type, string_match: {safe_regex: {regex: "application/grpc.*"}}}
                              - {grpc_status_filter: {exclude: true, statuses: [OK]}}
                        - duration_filter:
                            comparison: {op: GE, value: {default_value: 1000, runtime_key: steerway.access_log.min_duration}}
                        - runtime_filter:
                            percent_sampled: {denominator: MILLION, numerator: 10000}
                            runtime_key: steerway.access_log.sample
                            use_independent_randomness: true
                  typed_config:
                    "@type": /envoy.extensions.access_loggers.open_telemetry.v3.OpenTelemetryAccessLogConfig
                    attributes:
                      values:
                        - {key: time, value: {string_value: "%START_TIME%"}}
                        - {key: status, value: {string_value: "%RESPONSE_CODE%"}}
                        - {key: request.x-tenant, value: {string_value: "%REQ(x-tenant)%"}}
                        - {key: response.content-type, value: {string_value: "%RESP(content-type)%"}}
                        - {key: region, value: {string_value: "100%% north"}}
                    common_config:
                      grpc_service: {envoy_grpc: {authority: steerway, cluster_name: collector/grpc}}
                      log_name: access
                    resource_attributes: {values: [{key: service.name, value: {string_value: edge}}]}
              common_http_protocol_options: {idle_timeout: 3600s, max_headers_count: 1000}
              delayed_close_timeout: 0s
              early_header_mutation_extensions:
                - name: header_mutation
                  typed_config:
                    "@type": /envoy.extensions.http.early_header_mutation.header_mutation.v3.HeaderMutation
                    mutations:
                      - {remove: x-envoy-decorator-operation}
                      - {remove: x-envoy-downstream-service-cluster}
                      - {remove: x-envoy-downstream-service-node}
                      - {remove: x-envoy-external-address}
                      - {remove: x-envoy-original-host}
                      - {remove: x-envoy-original-path}
                      - append:
                          append_action: ADD_IF_ABSENT
                          header: {key: x-forwarded-for, value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"}
              forward_client_cert_details: SANITIZE_SET
              http2_protocol_options: {$defaults: http2-windows}
              http_filters:
                - name: steerway.client_address
                  typed_config:
                    "@type": /envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
                    mutations:
                      request_mutations:
                        - append:
                            append_action: OVERWRITE_IF_EXISTS_OR_ADD
                            header: {key: x-envoy-external-address, value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"}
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
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:443}
              merge_slashes: true
              normalize_path: true
              original_ip_detection_extensions:
                - name: xff
                  typed_config:
                    "@type": /envoy.extensions.http.original_ip_detection.xff.v3.XffConfig
                    skip_xff_append: false
                    xff_trusted_cidrs: {cidrs: [{address_prefix: 10.0.0.0, prefix_len: 8}]}
                - name: refusal
                  typed_config:
                    "@type": /envoy.extensions.http.original_ip_detection.custom_header.v3.CustomHeaderConfig
                    header_name: x-envoy-external-address
                    reject_with_status: {code: BadRequest}
              path_with_escaped_slashes_action: KEEP_UNCHANGED
              request_headers_timeout: 10s
              server_name: shop
              set_current_client_cert_details: {dns: true, subject: true, uri: true}
              stat_prefix: edge_0_0_0_0_443
              stream_idle_timeout: 300s
              strip_trailing_host_dot: true
              tracing:
                custom_tags: [{request_header: {name: ":authority", default_value: "-"}, tag: http.url}]
                operation: "%ROUTE_NAME%"
                provider:
                  name: envoy.tracers.opentelemetry
                  typed_config:
                    "@type": /envoy.config.trace.v3.OpenTelemetryConfig
                    grpc_service: {envoy_grpc: {authority: steerway, cluster_name: collector/grpc}}
                    sampler:
                      name: envoy.tracers.opentelemetry.samplers.parent_based
                      typed_config:
                        "@type": /envoy.extensions.tracers.opentelemetry.samplers.v3.ParentBasedSamplerConfig
                        wrapped_sampler:
                          name: envoy.tracers.opentelemetry.samplers.trace_id_ratio_based
                          typed_config:
                            "@type": /envoy.extensions.tracers.opentelemetry.samplers.v3.TraceIdRatioBasedSamplerConfig
                            sampling_percentage: {denominator: MILLION, numerator: 5000}
                    service_name: shop
              upgrade_configs: [{upgrade_type: websocket}]
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              combined_validation_context:
                default_validation_context: {}
                validation_context_sds_secret_config: {name: edge/0.0.0.0:443/(clients), sds_config: {$defaults: ads}}
              tls_certificate_sds_secret_configs:
                - {name: edge/0.0.0.0:443, sds_config: {$defaults: ads}}
                - {name: edge/0.0.0.0:443/certificate-1, sds_config: {$defaults: ads}}
              tls_params:
                cipher_suites: [ECDHE-ECDSA-AES256-GCM-SHA384]
                tls_maximum_protocol_version: TLSv1_3
                tls_minimum_protocol_version: TLSv1_2
            require_client_certificate: false
        transport_socket_connect_timeout: 10s
    listener_filters:
      - name: envoy.filters.listener.proxy_protocol
        typed_config: {"@type": /envoy.extensions.filters.listener.proxy_protocol.v3.ProxyProtocol}
    tcp_backlog_size: 128
  RouteConfiguration edge/0.0.0.0:443:
    $defaults: route-table
    max_direct_response_body_size_bytes: 262144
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
          - name: route/0
            match: {path: /note}
            direct_response: {body: {inline_string: Back at noon.}, status: 503}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: route/1
            match: {path: /cookie}
            route: {$defaults: http-route, cluster: by-cookie, hash_policy: [{cookie: {name: session}}]}
          - name: route/2
            match: {path: /address}
            route: {$defaults: http-route, cluster: by-address, hash_policy: [{connection_properties: {source_ip: true}}]}
          - name: route/3
            match: {prefix: /}
            route:
              $defaults: http-route
              append_x_forwarded_host: true
              cluster: web
              regex_rewrite: {pattern: {regex: "^/v1/(.*)$"}, substitution: "/\\1"}
  Cluster by-address:
    $defaults: eds cluster service buffer no-limits plaintext panic to-http1
    alt_stat_name: by-address
    lb_policy: RING_HASH
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 0
      max_ejection_percent: 100
  Cluster by-cookie:
    $defaults: eds cluster service buffer no-limits plaintext panic to-http1
    alt_stat_name: by-cookie
    lb_policy: RING_HASH
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 0
      max_ejection_percent: 100
    transport_socket:
      name: envoy.transport_sockets.upstream_proxy_protocol
      typed_config:
        "@type": /envoy.extensions.transport_sockets.proxy_protocol.v3.ProxyProtocolUpstreamTransport
        config: {}
        transport_socket:
          name: envoy.transport_sockets.raw_buffer
          typed_config: {"@type": /envoy.extensions.transport_sockets.raw_buffer.v3.RawBuffer}
  Cluster collector:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: collector
  Cluster collector/grpc:
    $defaults: cluster buffer no-limits plaintext least-request panic outliers to-http2
    alt_stat_name: collector/grpc
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: collector}
    metadata: {filter_metadata: {steerway: {service: collector}}}
    type: EDS
  Cluster web:
    $defaults: eds service buffer no-limits panic outliers to-http1
    alt_stat_name: web
    connect_timeout: 0.500s
    lb_policy: LEAST_REQUEST
    least_request_lb_config:
      active_request_bias: {runtime_key: steerway.active_request_bias}
      choice_count: 5
      slow_start_config: {slow_start_window: 30s}
    transport_socket:
      name: envoy.transport_sockets.upstream_proxy_protocol
      typed_config:
        "@type": /envoy.extensions.transport_sockets.proxy_protocol.v3.ProxyProtocolUpstreamTransport
        config: {version: V2}
        transport_socket:
          name: envoy.transport_sockets.raw_buffer
          typed_config: {"@type": /envoy.extensions.transport_sockets.raw_buffer.v3.RawBuffer}
    upstream_connection_options: {tcp_keepalive: {keepalive_interval: 5, keepalive_probes: 3, keepalive_time: 10}}
  Secret edge/0.0.0.0:443:
    tls_certificate:
      certificate_chain: {inline_string: (PEM shop.crt bb682a13)}
      private_key: {inline_string: (PEM shop.key fc5d7e62)}
  Secret edge/0.0.0.0:443/(clients):
    validation_context: {crl: {inline_string: (PEM ca.crl 90da6ccb)}, trusted_ca: {inline_string: (PEM ca.crt a62628b4)}}
  Secret edge/0.0.0.0:443/certificate-1:
    tls_certificate:
      certificate_chain: {inline_string: (PEM blog.crt e20816a6)}
      private_key: {inline_string: (PEM blog.key c73fc10d)}
Envoy quiet:
  Listener quiet/0.0.0.0:443:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 443}}
    filter_chains:
      - filters: [{$defaults: ecds, name: quiet/0.0.0.0:443}]
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              tls_certificate_sds_secret_configs: [{name: quiet/0.0.0.0:443, sds_config: {$defaults: ads}}]
              tls_params: {tls_minimum_protocol_version: TLSv1_3}
        transport_socket_connect_timeout: 10s
  Listener quiet/0.0.0.0:444:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 444}}
    filter_chains:
      - filters: [{$defaults: ecds, name: quiet/0.0.0.0:444}]
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              tls_certificate_sds_secret_configs: [{name: quiet/0.0.0.0:444, sds_config: {$defaults: ads}}]
              tls_params: {tls_maximum_protocol_version: TLSv1_2}
        transport_socket_connect_timeout: 10s
  Listener quiet/0.0.0.0:80:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 80}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-filters rds
              early_header_mutation_extensions:
                - name: header_mutation
                  typed_config:
                    "@type": /envoy.extensions.http.early_header_mutation.header_mutation.v3.HeaderMutation
                    mutations:
                      - {remove: forwarded}
                      - {remove: x-forwarded-for}
                      - {remove: x-forwarded-host}
                      - {remove: x-forwarded-port}
                      - {remove: x-real-ip}
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:80}
              stat_prefix: quiet_0_0_0_0_80
      - filter_chain_match:
          source_prefix_ranges: [{address_prefix: 0.0.0.0, prefix_len: 1}, {address_prefix: 128.0.0.0, prefix_len: 1}]
        filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: rds
              "@type": /envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
              common_http_protocol_options: {idle_timeout: 3600s, max_headers_count: 1000}
              delayed_close_timeout: 0s
              early_header_mutation_extensions:
                - name: header_mutation
                  typed_config:
                    "@type": /envoy.extensions.http.early_header_mutation.header_mutation.v3.HeaderMutation
                    mutations:
                      - {remove: x-envoy-decorator-operation}
                      - {remove: x-envoy-downstream-service-cluster}
                      - {remove: x-envoy-downstream-service-node}
                      - {remove: x-envoy-external-address}
                      - {remove: x-envoy-original-host}
                      - {remove: x-envoy-original-path}
                      - append:
                          append_action: ADD_IF_ABSENT
                          header: {key: x-forwarded-for, value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"}
              http2_protocol_options: {$defaults: http2-windows}
              http_filters:
                - name: steerway.client_address
                  typed_config:
                    "@type": /envoy.extensions.filters.http.header_mutation.v3.HeaderMutation
                    mutations:
                      request_mutations:
                        - append:
                            append_action: OVERWRITE_IF_EXISTS_OR_ADD
                            header: {key: x-envoy-external-address, value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"}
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
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:80}
              merge_slashes: true
              normalize_path: true
              original_ip_detection_extensions:
                - name: xff
                  typed_config:
                    "@type": /envoy.extensions.http.original_ip_detection.xff.v3.XffConfig
                    skip_xff_append: false
                    xff_trusted_cidrs:
                      cidrs: [{address_prefix: 0.0.0.0, prefix_len: 1}, {address_prefix: 128.0.0.0, prefix_len: 1}]
                - name: refusal
                  typed_config:
                    "@type": /envoy.extensions.http.original_ip_detection.custom_header.v3.CustomHeaderConfig
                    header_name: x-envoy-external-address
                    reject_with_status: {code: BadRequest}
              path_with_escaped_slashes_action: KEEP_UNCHANGED
              request_headers_timeout: 10s
              stat_prefix: quiet_0_0_0_0_80
              stream_idle_timeout: 300s
              strip_trailing_host_dot: true
              upgrade_configs: [{upgrade_type: websocket}]
  RouteConfiguration quiet/0.0.0.0:80:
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
            match:
              headers:
                - {name: x-forwarded-proto, invert_match: true, string_match: {exact: https}, treat_missing_header_as_empty: true}
              prefix: /
            metadata: {filter_metadata: {steerway.request: {drop_port: true, local: true}}}
            redirect: {response_code: FOUND, scheme_redirect: https}
          - name: route/1
            match: {prefix: /}
            direct_response: {status: 204}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
  TypedExtensionConfig quiet/0.0.0.0:443:
    typed_config:
      "@type": /envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy
      backoff_options: {base_interval: 0.010s, max_interval: 0.100s}
      cluster: collector
      hash_policy: [{source_ip: {}}]
      max_connect_attempts: 1
      stat_prefix: quiet_0_0_0_0_443
  TypedExtensionConfig quiet/0.0.0.0:444:
    typed_config: {$defaults: tcp-proxy, cluster: collector, stat_prefix: quiet_0_0_0_0_444}
  Cluster collector:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic to-http1
    alt_stat_name: collector
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 100
  Secret quiet/0.0.0.0:443:
    tls_certificate:
      certificate_chain: {inline_string: (PEM shop.crt bb682a13)}
      private_key: {inline_string: (PEM shop.key fc5d7e62)}
  Secret quiet/0.0.0.0:444:
    tls_certificate:
      certificate_chain: {inline_string: (PEM shop.crt bb682a13)}
      private_key: {inline_string: (PEM shop.key fc5d7e62)}
gRPC:
  Listener by-address: {$defaults: api-listener}
  Listener by-cookie: {$defaults: api-listener}
  Listener collector: {$defaults: api-listener}
  Listener web: {$defaults: api-listener}
  RouteConfiguration by-address:
    virtual_hosts:
      - name: by-address
        domains: ["*"]
        routes: [{match: {prefix: /}, route: {cluster: by-address, hash_policy: [{connection_properties: {source_ip: true}}]}}]
  RouteConfiguration by-cookie:
    virtual_hosts:
      - name: by-cookie
        domains: ["*"]
        routes: [{match: {prefix: /}, route: {cluster: by-cookie, hash_policy: [{cookie: {name: session}}]}}]
  RouteConfiguration collector: {$defaults: to-itself}
  RouteConfiguration web: {$defaults: to-itself}
  Cluster by-address:
    $defaults: eds grpc-limit reports-load
    load_balancing_policy:
      policies:
        - typed_extension_config:
            name: envoy.load_balancing_policies.ring_hash
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.ring_hash.v3.RingHash, hash_function: XX_HASH}
        - typed_extension_config:
            name: envoy.load_balancing_policies.round_robin
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin}
  Cluster by-cookie:
    $defaults: eds grpc-limit reports-load
    load_balancing_policy:
      policies:
        - typed_extension_config:
            name: envoy.load_balancing_policies.ring_hash
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.ring_hash.v3.RingHash, hash_function: XX_HASH}
        - typed_extension_config:
            name: envoy.load_balancing_policies.round_robin
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin}
  Cluster collector: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment by-address:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.3, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment by-cookie:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment collector:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.4, port_value: 4317}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment web:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
