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
  Listener ingress/0.0.0.0:8443:
    $defaults: listener tls-inspector
    address: {socket_address: {address: 0.0.0.0, port_value: 8443}}
    filter_chains:
      - filter_chain_match: {server_names: [shop.example.com]}
        filters:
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
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:8443}
              merge_slashes: true
              normalize_path: true
              path_with_escaped_slashes_action: KEEP_UNCHANGED
              preserve_external_request_id: true
              request_headers_timeout: 60s
              stat_prefix: ingress_0_0_0_0_8443
              stream_idle_timeout: 300s
              strip_trailing_host_dot: true
              upgrade_configs: [{upgrade_type: websocket}]
              use_remote_address: true
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              tls_certificate_sds_secret_configs: [{name: ingress/0.0.0.0:8443/default/shop, sds_config: {$defaults: ads}}]
        transport_socket_connect_timeout: 10s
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
          filter_metadata: {steerway.request: {":guards": true, x-real-ip: {x-real-ip: true}, x-scheme: {x-scheme: true}}}
        routes:
          - name: ingress/default/shop
            match: {prefix: /.well-known/acme-challenge/}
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
          - name: ingress/default/shop
            match: {prefix: /}
            metadata:
              filter_metadata:
                steerway.request: {drop_port: true, index: 1.0, local: true}
                steerway.script: {redirect_url: {trims: true}}
            redirect: {response_code: PERMANENT_REDIRECT, scheme_redirect: https}
            typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: slow.example.com
        domains: [slow.example.com]
        metadata:
          filter_metadata: {steerway.request: {":guards": true, x-real-ip: {x-real-ip: true}, x-scheme: {x-scheme: true}}}
        routes:
          - name: ingress/default/slow
            match: {path: /files}
            direct_response: {status: 301}
            metadata:
              filter_metadata:
                steerway.request: {local: true}
                steerway.script:
                  values:
                    d4FfvqEqYl_GGgokuETb: [[scheme, ""], "://", [header, ":authority"], /files/, [query_mark, ""], [query, ""]]
            response_headers_to_add:
              - append_action: OVERWRITE_IF_EXISTS_OR_ADD
                header: {key: location, value: "%DYNAMIC_METADATA(steerway.script:d4FfvqEqYl_GGgokuETb)%"}
            typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig}}
          - name: ingress/default/slow
            match: {prefix: /files/}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 1.0}}}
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
              retry_policy: {$defaults: other-hosts never-sent, num_retries: 2, retry_back_off: {base_interval: 0.001s}}
              timeout: 300s
            typed_per_filter_config:
              steerway.attempt: {"@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute, disabled: true}
              steerway.count_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.max_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: oAkMWOwtRgo-ma3C76-J}}
                    object_key: steerway.count_request_body
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: oAkMWOwtRgo-ma3C76-J}}
                    object_key: steerway.max_request_body
          - name: ingress/default/slow
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guarded: true, guards: true, index: 2.0, local: true}}}
            typed_per_filter_config:
              steerway.count_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.max_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: oAkMWOwtRgo-ma3C76-J}}
                    object_key: steerway.count_request_body
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: oAkMWOwtRgo-ma3C76-J}}
                    object_key: steerway.max_request_body
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        routes:
          - name: respond/200
            match: {path: /healthz}
            direct_response: {status: 200}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
  RouteConfiguration ingress/0.0.0.0:8443:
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
          filter_metadata: {steerway.request: {":guards": true, x-real-ip: {x-real-ip: true}, x-scheme: {x-scheme: true}}}
        routes:
          - name: ingress/default/shop
            match: {prefix: /}
            metadata: {filter_metadata: {steerway.request: {guards: true}}}
            request_headers_to_add:
              - append_action: OVERWRITE_IF_EXISTS_OR_ADD
                header: {key: x-real-ip, value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"}
              - {append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-forwarded-host, value: "%REQ(:authority)%"}}
              - {append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-forwarded-port, value: "443"}}
              - {append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-forwarded-scheme, value: "%REQ(x-forwarded-proto)%"}}
              - {append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-scheme, value: "%REQ(x-forwarded-proto)%"}}
              - append_action: OVERWRITE_IF_EXISTS_OR_ADD
                header: {key: x-forwarded-for, value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"}
            request_headers_to_remove: [proxy]
            response_headers_to_add:
              - append_action: OVERWRITE_IF_EXISTS_OR_ADD
                header: {key: strict-transport-security, value: "max-age=31536000; includeSubDomains"}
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
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: slow.example.com
        domains: [slow.example.com]
        metadata:
          filter_metadata: {steerway.request: {":guards": true, x-real-ip: {x-real-ip: true}, x-scheme: {x-scheme: true}}}
        routes:
          - name: ingress/default/slow
            match: {path: /files}
            direct_response: {status: 301}
            metadata:
              filter_metadata:
                steerway.request: {local: true}
                steerway.script:
                  values:
                    d4FfvqEqYl_GGgokuETb: [[scheme, ""], "://", [header, ":authority"], /files/, [query_mark, ""], [query, ""]]
            response_headers_to_add:
              - append_action: OVERWRITE_IF_EXISTS_OR_ADD
                header: {key: location, value: "%DYNAMIC_METADATA(steerway.script:d4FfvqEqYl_GGgokuETb)%"}
            typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig}}
          - name: ingress/default/slow
            match: {prefix: /files/}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 1.0}}}
            request_headers_to_add:
              - append_action: OVERWRITE_IF_EXISTS_OR_ADD
                header: {key: x-real-ip, value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"}
              - {append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-forwarded-host, value: "%REQ(:authority)%"}}
              - {append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-forwarded-port, value: "443"}}
              - {append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-forwarded-scheme, value: "%REQ(x-forwarded-proto)%"}}
              - {append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-scheme, value: "%REQ(x-forwarded-proto)%"}}
              - append_action: OVERWRITE_IF_EXISTS_OR_ADD
                header: {key: x-forwarded-for, value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"}
            request_headers_to_remove: [proxy]
            response_headers_to_add:
              - append_action: OVERWRITE_IF_EXISTS_OR_ADD
                header: {key: strict-transport-security, value: "max-age=31536000; includeSubDomains"}
            route:
              cluster: web.default.svc.cluster.local:80
              retry_policy: {$defaults: other-hosts never-sent, num_retries: 2, retry_back_off: {base_interval: 0.001s}}
              timeout: 300s
            typed_per_filter_config:
              steerway.attempt: {"@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute, disabled: true}
              steerway.count_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.max_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: oAkMWOwtRgo-ma3C76-J}}
                    object_key: steerway.count_request_body
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: oAkMWOwtRgo-ma3C76-J}}
                    object_key: steerway.max_request_body
          - name: ingress/default/slow
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guarded: true, guards: true, index: 2.0, local: true}}}
            response_headers_to_add:
              - append_action: OVERWRITE_IF_EXISTS_OR_ADD
                header: {key: strict-transport-security, value: "max-age=31536000; includeSubDomains"}
            typed_per_filter_config:
              steerway.count_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.max_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: oAkMWOwtRgo-ma3C76-J}}
                    object_key: steerway.count_request_body
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: oAkMWOwtRgo-ma3C76-J}}
                    object_key: steerway.max_request_body
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        routes:
          - name: respond/200
            match: {path: /healthz}
            direct_response: {status: 200}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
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
              oAkMWOwtRgo-ma3C76-J:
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
                          typed_config: {"@type": /envoy.extensions.filters.http.buffer.v3.Buffer, max_request_bytes: 1000000000}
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
              oAkMWOwtRgo-ma3C76-J:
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
                                  headers: [{name: content-length, invert_match: true, range_match: {end: "1000000001"}}]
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
  Secret ingress/0.0.0.0:8443/default/shop:
    tls_certificate:
      certificate_chain: {inline_string: (PEM shop.crt bb682a13)}
      private_key: {inline_string: (PEM shop.key fc5d7e62)}
gRPC:
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:80: {}
