Envoy ingress:
  Listener ingress/0.0.0.0:8080:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 8080}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: http-log http-filters rds
              "@type": /envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
              common_http_protocol_options:
                headers_with_underscores_action: DROP_HEADER
                idle_timeout: 3600s
                max_headers_count: 1000
              delayed_close_timeout: 0s
              http2_protocol_options: {$defaults: http2-windows}
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:8080}
              merge_slashes: true
              normalize_path: true
              path_with_escaped_slashes_action: KEEP_UNCHANGED
              preserve_external_request_id: true
              request_headers_timeout: 60s
              stat_prefix: ingress_0_0_0_0_8080
              stream_idle_timeout: 300s
              strip_trailing_host_dot: true
              upgrade_configs: [{upgrade_type: websocket}]
              use_remote_address: true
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
        name: shop.example.com
        domains: [shop.example.com]
        metadata:
          filter_metadata:
            steerway.request:
              ":guards": true
              user-agent: {user-agent: true}
              x-real-ip: {x-real-ip: true}
              x-scheme: {x-scheme: true}
        routes:
          - name: nginx-configmap/blocked
            match: {headers: [{name: user-agent, string_match: {safe_regex: {regex: "(?i:crawler)"}}}], prefix: /}
            direct_response: {status: 403}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
            typed_per_filter_config:
              steerway.compressor: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: nAf4BsulPfPde5tUfBZU}}
                    object_key: steerway.compressor
          - name: ingress/default/docs
            match: {path_separated_prefix: /docs}
            metadata: {filter_metadata: {steerway.request: {guards: true}}}
            request_headers_to_add:
              - append_action: OVERWRITE_IF_EXISTS_OR_ADD
                header: {key: x-real-ip, value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"}
              - {append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-forwarded-host, value: "%REQ(:authority)%"}}
              - {append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-forwarded-port, value: "80"}}
              - {append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-forwarded-scheme, value: "%REQ(x-forwarded-proto)%"}}
              - {append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-scheme, value: "%REQ(x-forwarded-proto)%"}}
              - append_action: OVERWRITE_IF_EXISTS_OR_ADD
                header: {key: x-forwarded-for, value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"}
            request_headers_to_remove: [proxy]
            route:
              cluster: web.default.svc.cluster.local:80
              idle_timeout: 181s
              retry_policy:
                $defaults: other-hosts never-sent
                num_retries: 2
                per_try_idle_timeout: 60s
                retry_back_off: {base_interval: 0.001s}
              timeout: 0s
            typed_per_filter_config:
              steerway.attempt: {"@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute, disabled: true}
              steerway.compressor: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.count_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.max_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: MIwl5bxGUi1BMe44_wLF}}
                    object_key: steerway.count_request_body
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: xNKopi47trNmepO3B6cb}}
                    object_key: steerway.max_request_body
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: nAf4BsulPfPde5tUfBZU}}
                    object_key: steerway.compressor
          - name: httpproxy/default/shop/route/0
            match: {prefix: /}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
            typed_per_filter_config:
              steerway.compressor: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: nAf4BsulPfPde5tUfBZU}}
                    object_key: steerway.compressor
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        metadata: {filter_metadata: {steerway.request: {":guards": true, user-agent: {user-agent: true}}}}
        routes:
          - name: respond/200
            match: {path: /healthz}
            direct_response: {status: 200}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
          - name: nginx-configmap/blocked
            match: {headers: [{name: user-agent, string_match: {safe_regex: {regex: "(?i:crawler)"}}}], prefix: /}
            direct_response: {status: 403}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
  TypedExtensionConfig steerway.compressor:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        matcher_tree:
          exact_match_map:
            map:
              nAf4BsulPfPde5tUfBZU:
                action:
                  name: ExecuteFilterAction
                  typed_config:
                    "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                    typed_config:
                      name: Compressor
                      typed_config:
                        "@type": /envoy.extensions.filters.http.compressor.v3.Compressor
                        compressor_library:
                          name: gzip
                          typed_config: {"@type": /envoy.extensions.compression.gzip.compressor.v3.Gzip, window_bits: 15}
                        response_direction_config: {common_config: {min_content_length: 30}, uncompressible_response_codes: [206]}
          input:
            name: FilterStateInput
            typed_config:
              "@type": /envoy.extensions.matching.common_inputs.network.v3.FilterStateInput
              key: steerway.compressor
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
              xNKopi47trNmepO3B6cb:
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
