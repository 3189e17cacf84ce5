Envoy ingress:
  Listener ingress/0.0.0.0:8080:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 8080}}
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
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:8080}
              stat_prefix: ingress_0_0_0_0_8080
      - filter_chain_match: {source_prefix_ranges: [{address_prefix: 10.0.0.0, prefix_len: 8}]}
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
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:8080}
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
              stat_prefix: ingress_0_0_0_0_8080
              stream_idle_timeout: 300s
              strip_trailing_host_dot: true
              upgrade_configs: [{upgrade_type: websocket}]
    listener_filters:
      - name: envoy.filters.listener.proxy_protocol
        typed_config: {"@type": /envoy.extensions.filters.listener.proxy_protocol.v3.ProxyProtocol}
  RouteConfiguration ingress/0.0.0.0:8080:
    $defaults: route-table
    typed_per_filter_config:
      steerway.attempt:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 509d9b53)}
      steerway.request:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 4e9d035a)}
      steerway.script:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script b9c0c461)}
    virtual_hosts:
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: shop.test
        domains: [shop.test]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: ingress/default/shop
            match:
              headers:
                - {name: x-forwarded-proto, invert_match: true, string_match: {exact: https}, treat_missing_header_as_empty: true}
              prefix: /
            metadata: {filter_metadata: {steerway.request: {drop_port: true, guarded: true, guards: true, local: true}}}
            redirect: {scheme_redirect: https}
            typed_per_filter_config:
              steerway.addresses: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.count_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.max_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: nqVqawfimZ2ISoJBkLNX}}
                    object_key: steerway.addresses
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: MIwl5bxGUi1BMe44_wLF}}
                    object_key: steerway.count_request_body
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: MIwl5bxGUi1BMe44_wLF}}
                    object_key: steerway.max_request_body
          - name: ingress/default/shop
            match: {prefix: /}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 1.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
            typed_per_filter_config:
              steerway.addresses: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.count_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.max_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: nqVqawfimZ2ISoJBkLNX}}
                    object_key: steerway.addresses
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: MIwl5bxGUi1BMe44_wLF}}
                    object_key: steerway.count_request_body
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: MIwl5bxGUi1BMe44_wLF}}
                    object_key: steerway.max_request_body
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
  TypedExtensionConfig steerway.addresses:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        matcher_tree:
          exact_match_map:
            map:
              nqVqawfimZ2ISoJBkLNX:
                action:
                  name: ExecuteFilterAction
                  typed_config:
                    "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                    typed_config:
                      name: RBAC
                      typed_config:
                        "@type": /envoy.extensions.filters.http.rbac.v3.RBAC
                        rules:
                          policies:
                            addresses:
                              permissions: [{any: true}]
                              principals:
                                - and_ids:
                                    ids:
                                      - or_ids:
                                          ids:
                                            - {remote_ip: {address_prefix: 192.0.2.0, prefix_len: 24}}
                                            - {remote_ip: {address_prefix: "::ffff:192.0.2.0", prefix_len: 120}}
          input:
            name: FilterStateInput
            typed_config: {"@type": /envoy.extensions.matching.common_inputs.network.v3.FilterStateInput, key: steerway.addresses}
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
        matcher_tree:
          exact_match_map:
            map:
              MIwl5bxGUi1BMe44_wLF:
                matcher:
                  matcher_list:
                    matchers:
                      - on_match:
                          action:
                            name: SkipFilter
                            typed_config: {"@type": /envoy.extensions.filters.common.matcher.action.v3.SkipFilter}
                        predicate:
                          single_predicate:
                            input:
                              name: HttpRequestHeaderMatchInput
                              typed_config:
                                "@type": /envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                                header_name: content-length
                            value_match: {safe_regex: {google_re2: {}, regex: .+}}
                      - on_match:
                          action:
                            name: SkipFilter
                            typed_config: {"@type": /envoy.extensions.filters.common.matcher.action.v3.SkipFilter}
                        predicate:
                          single_predicate:
                            input:
                              name: HttpRequestHeaderMatchInput
                              typed_config: {"@type": /envoy.type.matcher.v3.HttpRequestHeaderMatchInput, header_name: upgrade}
                            value_match: {safe_regex: {google_re2: {}, regex: .+}}
                  on_no_match:
                    action:
                      name: ExecuteFilterAction
                      typed_config:
                        "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                        typed_config:
                          name: Buffer
                          typed_config: {"@type": /envoy.extensions.filters.http.buffer.v3.Buffer, max_request_bytes: 1048576}
          input:
            name: FilterStateInput
            typed_config:
              "@type": /envoy.extensions.matching.common_inputs.network.v3.FilterStateInput
              key: steerway.count_request_body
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
        matcher_tree:
          exact_match_map:
            map:
              MIwl5bxGUi1BMe44_wLF:
                matcher:
                  matcher_list:
                    matchers:
                      - on_match:
                          action:
                            name: ExecuteFilterAction
                            typed_config:
                              "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                              typed_config:
                                name: HTTPFault
                                typed_config:
                                  "@type": /envoy.extensions.filters.http.fault.v3.HTTPFault
                                  abort: {http_status: 413, percentage: {denominator: MILLION, numerator: 1000000}}
                                  headers: [{name: content-length, invert_match: true, range_match: {end: "1048577"}}]
                        predicate:
                          single_predicate:
                            input:
                              name: HttpRequestHeaderMatchInput
                              typed_config:
                                "@type": /envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                                header_name: content-length
                            value_match: {safe_regex: {google_re2: {}, regex: .+}}
                      - on_match:
                          action:
                            name: SkipFilter
                            typed_config: {"@type": /envoy.extensions.filters.common.matcher.action.v3.SkipFilter}
                        predicate:
                          single_predicate:
                            input:
                              name: HttpRequestHeaderMatchInput
                              typed_config: {"@type": /envoy.type.matcher.v3.HttpRequestHeaderMatchInput, header_name: upgrade}
                            value_match: {safe_regex: {google_re2: {}, regex: .+}}
                  on_no_match:
                    action:
                      name: SkipFilter
                      typed_config: {"@type": /envoy.extensions.filters.common.matcher.action.v3.SkipFilter}
          input:
            name: FilterStateInput
            typed_config:
              "@type": /envoy.extensions.matching.common_inputs.network.v3.FilterStateInput
              key: steerway.max_request_body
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
  Cluster web.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_80
gRPC:
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:80: {}
