Envoy default/edge:
  Listener default/edge/0.0.0.0:443:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 443}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-filters
              forward_client_cert_details: SANITIZE_SET
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:443}
              rds: {config_source: {ads: {}, initial_fetch_timeout: 0s}, route_config_name: "default/edge/0.0.0.0:443/*"}
              set_current_client_cert_details: {dns: true, subject: true, uri: true}
              stat_prefix: default_edge_0_0_0_0_443
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              combined_validation_context:
                default_validation_context: {}
                validation_context_sds_secret_config: {name: default/edge/0.0.0.0:443/(clients), sds_config: {$defaults: ads}}
              tls_certificate_sds_secret_configs: [{name: default/edge/0.0.0.0:443/default/shop, sds_config: {$defaults: ads}}]
              tls_params: {tls_minimum_protocol_version: TLSv1_3}
            require_client_certificate: false
        transport_socket_connect_timeout: 10s
    listener_filters:
      - name: envoy.filters.listener.proxy_protocol
        typed_config: {"@type": /envoy.extensions.filters.listener.proxy_protocol.v3.ProxyProtocol}
      - name: envoy.filters.listener.tls_inspector
        typed_config: {"@type": /envoy.extensions.filters.listener.tls_inspector.v3.TlsInspector}
  Listener default/edge/0.0.0.0:80:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 80}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:80}
              stat_prefix: default_edge_0_0_0_0_80
    listener_filters:
      - name: envoy.filters.listener.proxy_protocol
        typed_config: {"@type": /envoy.extensions.filters.listener.proxy_protocol.v3.ProxyProtocol}
  "RouteConfiguration default/edge/0.0.0.0:443/*":
    $defaults: route-table
    typed_per_filter_config:
      steerway.attempt:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 509d9b53)}
      steerway.request:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script c8f93ec8)}
    virtual_hosts:
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        metadata: {filter_metadata: {steerway.request: {":guards": true, ":suspects": {x-user: true}, x-user: {}}}}
        routes:
          - name: httproute/default/shop/rule/0
            match: {path_separated_prefix: /upload}
            metadata: {filter_metadata: {steerway.request: {guards: true}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
            typed_per_filter_config:
              steerway.addresses: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.basic_auth: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.count_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.max_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: KJnb8DJ0XeJqOPaugmV6}}
                    object_key: steerway.addresses
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: KOCxitwGZEz3AwZF6dys}}
                    object_key: steerway.basic_auth
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: MIwl5bxGUi1BMe44_wLF}}
                    object_key: steerway.count_request_body
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: MIwl5bxGUi1BMe44_wLF}}
                    object_key: steerway.max_request_body
          - name: httproute/default/shop/rule/1
            match: {path_separated_prefix: /admin}
            metadata: {filter_metadata: {steerway.request: {guards: true}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
            typed_per_filter_config:
              steerway.addresses: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.basic_auth: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.count_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.external_auth: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.max_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: KJnb8DJ0XeJqOPaugmV6}}
                    object_key: steerway.addresses
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: KOCxitwGZEz3AwZF6dys}}
                    object_key: steerway.basic_auth
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: ePs7Y--poPcQNmNGqEj5}}
                    object_key: steerway.external_auth
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: MIwl5bxGUi1BMe44_wLF}}
                    object_key: steerway.count_request_body
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: MIwl5bxGUi1BMe44_wLF}}
                    object_key: steerway.max_request_body
          - name: httproute/default/shop/rule/2
            match: {prefix: /}
            metadata: {filter_metadata: {steerway.request: {guards: true}}}
            route:
              $defaults: http-route
              cluster: web.default.svc.cluster.local:80 (sticky)
              hash_policy:
                - cookie:
                    name: steerway-7bdcc919
                    attributes: [{name: SameSite, value: Lax}, {name: Secure}]
                    path: /
                    ttl: 3600s
                  terminal: true
            typed_per_filter_config:
              steerway.addresses: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.basic_auth: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.count_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.max_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: KJnb8DJ0XeJqOPaugmV6}}
                    object_key: steerway.addresses
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: KOCxitwGZEz3AwZF6dys}}
                    object_key: steerway.basic_auth
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: MIwl5bxGUi1BMe44_wLF}}
                    object_key: steerway.count_request_body
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: MIwl5bxGUi1BMe44_wLF}}
                    object_key: steerway.max_request_body
  RouteConfiguration default/edge/0.0.0.0:80:
    $defaults: route-table
    typed_per_filter_config:
      steerway.attempt:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 509d9b53)}
      steerway.request:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script c8f93ec8)}
    virtual_hosts:
      - {$defaults: virtual-host, name: "*", domains: ["*"]}
      - $defaults: virtual-host
        name: shop.test
        domains: [shop.test]
        metadata: {filter_metadata: {steerway.request: {":guards": true, ":suspects": {x-user: true}, x-user: {}}}}
        routes:
          - name: httproute/default/shop/rule/0
            match: {path_separated_prefix: /upload}
            metadata: {filter_metadata: {steerway.request: {guards: true}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
            typed_per_filter_config:
              steerway.addresses: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.count_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.max_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: KJnb8DJ0XeJqOPaugmV6}}
                    object_key: steerway.addresses
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: MIwl5bxGUi1BMe44_wLF}}
                    object_key: steerway.count_request_body
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: MIwl5bxGUi1BMe44_wLF}}
                    object_key: steerway.max_request_body
          - name: httproute/default/shop/rule/1
            match: {path_separated_prefix: /admin}
            metadata: {filter_metadata: {steerway.request: {guards: true}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
            typed_per_filter_config:
              steerway.addresses: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.count_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.external_auth: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.max_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: KJnb8DJ0XeJqOPaugmV6}}
                    object_key: steerway.addresses
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: ePs7Y--poPcQNmNGqEj5}}
                    object_key: steerway.external_auth
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: MIwl5bxGUi1BMe44_wLF}}
                    object_key: steerway.count_request_body
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: MIwl5bxGUi1BMe44_wLF}}
                    object_key: steerway.max_request_body
          - name: httproute/default/shop/rule/2
            match: {prefix: /}
            metadata: {filter_metadata: {steerway.request: {guards: true}}}
            route:
              $defaults: http-route
              cluster: web.default.svc.cluster.local:80 (sticky)
              hash_policy:
                - cookie: {name: steerway-7bdcc919, attributes: [{name: SameSite, value: Lax}], path: /, ttl: 3600s}
                  terminal: true
            typed_per_filter_config:
              steerway.addresses: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.count_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.max_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: KJnb8DJ0XeJqOPaugmV6}}
                    object_key: steerway.addresses
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: MIwl5bxGUi1BMe44_wLF}}
                    object_key: steerway.count_request_body
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: MIwl5bxGUi1BMe44_wLF}}
                    object_key: steerway.max_request_body
  TypedExtensionConfig steerway.addresses:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        matcher_tree:
          exact_match_map:
            map:
              KJnb8DJ0XeJqOPaugmV6:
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
                                      - not_id:
                                          or_ids:
                                            ids:
                                              - {remote_ip: {address_prefix: 192.0.2.1, prefix_len: 32}}
                                              - {remote_ip: {address_prefix: 192.0.2.9, prefix_len: 32}}
                                              - {remote_ip: {address_prefix: "::ffff:192.0.2.1", prefix_len: 128}}
                                              - {remote_ip: {address_prefix: "::ffff:192.0.2.9", prefix_len: 128}}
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
  TypedExtensionConfig steerway.basic_auth:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        matcher_tree:
          exact_match_map:
            map:
              KOCxitwGZEz3AwZF6dys:
                action:
                  name: ExecuteFilterAction
                  typed_config:
                    "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                    typed_config:
                      name: BasicAuth
                      typed_config:
                        "@type": /envoy.extensions.filters.http.basic_auth.v3.BasicAuth
                        users: {inline_string: "ada:{SHA}CEo1Ae3vaEXy8eQZjsOiuBz1xrw=\n"}
          input:
            name: FilterStateInput
            typed_config:
              "@type": /envoy.extensions.matching.common_inputs.network.v3.FilterStateInput
              key: steerway.basic_auth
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
  TypedExtensionConfig steerway.external_auth:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        matcher_tree:
          exact_match_map:
            map:
              ePs7Y--poPcQNmNGqEj5:
                action:
                  name: ExecuteFilterAction
                  typed_config:
                    "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                    typed_config:
                      name: ExtAuthz
                      typed_config:
                        "@type": /envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
                        allowed_headers: {patterns: [{safe_regex: {regex: "[^:].*"}}]}
                        decoder_header_mutation_rules:
                          disallow_expression:
                            regex: "content-.*|connection|date|keep-alive|server|set-cookie|transfer-encoding"
                        disallowed_headers:
                          patterns:
                            - {exact: connection}
                            - {exact: expect}
                            - {exact: te}
                            - {exact: transfer-encoding}
                            - {exact: upgrade}
                        http_service:
                          authorization_request:
                            headers_to_add:
                              - {key: x-forwarded-host, value: "%REQ(:authority)%"}
                              - {key: x-forwarded-method, value: "%REQ(:method)%"}
                              - {key: x-forwarded-uri, value: "%REQ(:path)%"}
                              - {key: x-original-method, value: "%REQ(:method)%"}
                              - {key: x-original-url, value: "%REQ(x-forwarded-proto)%://%REQ(:authority)%%REQ(:path)%"}
                              - {key: x-real-ip, value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"}
                          authorization_response:
                            allowed_client_headers_on_success: {patterns: [{exact: set-cookie}]}
                            allowed_upstream_headers: {patterns: [{exact: x-user}]}
                          retry_policy:
                            $defaults: never-sent
                            num_retries: 5
                            retry_back_off: {base_interval: 0.001s, max_interval: 5s}
                          server_uri: {cluster: login.default.svc.cluster.local:80, timeout: 5s, uri: http://steerway}
                        status_on_error: {code: ServiceUnavailable}
                        validate_mutations: true
          input:
            name: FilterStateInput
            typed_config:
              "@type": /envoy.extensions.matching.common_inputs.network.v3.FilterStateInput
              key: steerway.external_auth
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
  Cluster login.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits least-request panic outliers to-http1
    alt_stat_name: login_default_svc_cluster_local_80
    connect_timeout: 1.800s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: login.test}, san_type: DNS}]}
            validation_context_sds_secret_config: {name: login.default.svc.cluster.local:80/ca, sds_config: {$defaults: ads}}
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: login.test
  Cluster web.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext panic to-http1
    alt_stat_name: web_default_svc_cluster_local_80
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 0
      max_ejection_percent: 100
    round_robin_lb_config: {slow_start_config: {slow_start_window: 60s}}
  Cluster web.default.svc.cluster.local:80 (sticky):
    $defaults: cluster buffer no-limits plaintext panic to-http1
    alt_stat_name: web_default_svc_cluster_local_80
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: web.default.svc.cluster.local:80}
    lb_policy: RING_HASH
    metadata: {filter_metadata: {steerway: {service: web.default.svc.cluster.local:80}}}
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 0
      max_ejection_percent: 100
    type: EDS
  Secret default/edge/0.0.0.0:443/(clients):
    validation_context: {crl: {inline_string: (PEM ca.crl 90da6ccb)}, trusted_ca: {inline_string: (PEM ca.crt a62628b4)}}
  Secret default/edge/0.0.0.0:443/default/shop:
    tls_certificate:
      certificate_chain: {inline_string: (PEM shop.crt bb682a13)}
      private_key: {inline_string: (PEM shop.key fc5d7e62)}
  Secret login.default.svc.cluster.local:80/ca: {validation_context: {trusted_ca: {inline_string: (PEM ca.crt a62628b4)}}}
  identities: [steerway://gateway/default/edge/uid-edge]
gRPC:
  Listener login.default.svc.cluster.local:80: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration login.default.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster login.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment login.default.svc.cluster.local:80: {}
  ClusterLoadAssignment web.default.svc.cluster.local:80: {}
--- # step 2
Envoy default/edge:
  Listener default/edge/0.0.0.0:443:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 443}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-filters
              forward_client_cert_details: SANITIZE_SET
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:443}
              rds: {config_source: {ads: {}, initial_fetch_timeout: 0s}, route_config_name: "default/edge/0.0.0.0:443/*"}
              set_current_client_cert_details: {dns: true, subject: true, uri: true}
              stat_prefix: default_edge_0_0_0_0_443
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              combined_validation_context:
                default_validation_context: {}
                validation_context_sds_secret_config: {name: default/edge/0.0.0.0:443/(clients), sds_config: {$defaults: ads}}
              tls_certificate_sds_secret_configs: [{name: default/edge/0.0.0.0:443/default/shop, sds_config: {$defaults: ads}}]
            require_client_certificate: true
        transport_socket_connect_timeout: 10s
    listener_filters:
      - name: envoy.filters.listener.proxy_protocol
        typed_config: {"@type": /envoy.extensions.filters.listener.proxy_protocol.v3.ProxyProtocol}
      - name: envoy.filters.listener.tls_inspector
        typed_config: {"@type": /envoy.extensions.filters.listener.tls_inspector.v3.TlsInspector}
  "RouteConfiguration default/edge/0.0.0.0:443/*":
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
          - name: httproute/default/shop/rule/0
            match: {path_separated_prefix: /upload}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guarded: true, guards: true, local: true}}}
          - name: httproute/default/shop/rule/1
            match: {path_separated_prefix: /admin}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guarded: true, guards: true, local: true}}}
          - name: httproute/default/shop/rule/2
            match: {prefix: /}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guarded: true, guards: true, local: true}}}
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
      - {$defaults: virtual-host, name: "*", domains: ["*"]}
      - $defaults: virtual-host
        name: shop.test
        domains: [shop.test]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: httproute/default/shop/rule/0
            match: {path_separated_prefix: /upload}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guarded: true, guards: true, local: true}}}
          - name: httproute/default/shop/rule/1
            match: {path_separated_prefix: /admin}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guarded: true, guards: true, local: true}}}
          - name: httproute/default/shop/rule/2
            match: {prefix: /}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guarded: true, guards: true, local: true}}}
  Secret default/edge/0.0.0.0:443/(clients): {validation_context: {trusted_ca: {inline_string: (PEM ca.crt a62628b4)}}}
  TypedExtensionConfig steerway.addresses: (removed)
  TypedExtensionConfig steerway.basic_auth: (removed)
  TypedExtensionConfig steerway.count_request_body: (removed)
  TypedExtensionConfig steerway.external_auth: (removed)
  TypedExtensionConfig steerway.max_request_body: (removed)
  Cluster login.default.svc.cluster.local:80: (removed)
  Cluster web.default.svc.cluster.local:80: (removed)
  Cluster web.default.svc.cluster.local:80 (sticky): (removed)
  Secret login.default.svc.cluster.local:80/ca: (removed)
