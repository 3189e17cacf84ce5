Envoy edge:
  Listener edge/0.0.0.0:5432:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 5432}}
    filter_chains:
      - filters:
          - name: steerway.allow_ips
            typed_config:
              "@type": /envoy.extensions.filters.network.rbac.v3.RBAC
              rules:
                policies:
                  addresses:
                    permissions: [{any: true}]
                    principals:
                      - or_ids:
                          ids:
                            - {remote_ip: {address_prefix: 10.0.0.0, prefix_len: 8}}
                            - {remote_ip: {address_prefix: "::ffff:10.0.0.0", prefix_len: 104}}
              stat_prefix: allow_ips
          - name: steerway.deny_ips
            typed_config:
              "@type": /envoy.extensions.filters.network.rbac.v3.RBAC
              rules:
                policies:
                  addresses:
                    permissions: [{any: true}]
                    principals:
                      - not_id:
                          or_ids:
                            ids:
                              - {remote_ip: {address_prefix: 10.9.0.0, prefix_len: 16}}
                              - {remote_ip: {address_prefix: "::ffff:10.9.0.0", prefix_len: 112}}
              stat_prefix: deny_ips
          - {$defaults: ecds, name: edge/0.0.0.0:5432}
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
      steerway.error_pages:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 5771a28f)}
      steerway.rate_limit:
        "@type": /envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
        always_consume_default_token_bucket: false
        descriptors:
          - entries: [{key: limit, value: "0.0.0.0:80#0 ab2BOhtZaZk-9az_dxai"}]
            token_bucket: {fill_interval: 1s, max_tokens: 10, tokens_per_fill: 10}
          - entries: [{key: has_limit, value: "no"}]
            token_bucket: {fill_interval: 1s, max_tokens: 1000000000, tokens_per_fill: 1000000000}
        filter_enabled: {default_value: {denominator: MILLION, numerator: 1000000}}
        filter_enforced: {default_value: {denominator: MILLION, numerator: 1000000}}
        max_dynamic_descriptors: 10000
        rate_limited_as_resource_exhausted: true
        rate_limits:
          - actions:
              - metadata:
                  descriptor_key: limit
                  metadata_key: {key: steerway.rate_limit, path: [{key: "0"}]}
                  source: ROUTE_ENTRY
          - actions:
              - metadata:
                  default_value: "no"
                  descriptor_key: has_limit
                  metadata_key: {key: steerway.rate_limit, path: [{key: has_limit}]}
                  source: ROUTE_ENTRY
        stat_prefix: steerway_rate_limit
        token_bucket: {fill_interval: 86400s, max_tokens: 1, tokens_per_fill: 1}
      steerway.request:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 4e9d035a)}
    virtual_hosts:
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        metadata: {filter_metadata: {steerway.request: {":guards": true, x-edge: {x-edge: true}}}}
        routes:
          - name: route/0
            match: {path: /inherits}
            metadata:
              filter_metadata:
                steerway.error_pages: {pages: p-jke9rmCdjkipWS6x1f}
                steerway.rate_limit: {"0": "0.0.0.0:80#0 ab2BOhtZaZk-9az_dxai", has_limit: "yes"}
                steerway.request: {guards: true}
            request_headers_to_add: [{append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-edge, value: "1"}}]
            response_headers_to_remove: [server]
            route:
              cluster: web (sticky)
              hash_policy:
                - {cookie: {name: seat, attributes: [{name: SameSite, value: Lax}], path: /, ttl: 3600s}, terminal: true}
              idle_timeout: 60s
              retry_policy: {$defaults: other-hosts never-sent, num_retries: 1}
              timeout: 10s
            typed_per_filter_config:
              envoy.filters.http.cors:
                "@type": /envoy.extensions.filters.http.cors.v3.CorsPolicy
                allow_origin_string_match: [{safe_regex: {regex: ".*"}}]
                forward_not_matching_preflights: false
              steerway.addresses: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.brotli: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.count_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.error_pages: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.gzip: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.max_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.rate_limit: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: Bieh1M26IBNKVLbyaWqP}}
                    object_key: steerway.addresses
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: R7W6tHXaLz-R7W_US4lf}}
                    object_key: steerway.count_request_body
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: R7W6tHXaLz-R7W_US4lf}}
                    object_key: steerway.max_request_body
          - name: route/1
            match: {prefix: /api.}
            request_headers_to_add: [{append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-edge, value: "1"}}]
            response_headers_to_remove: [server]
            route:
              cluster: api
              idle_timeout: 0s
              max_stream_duration: {grpc_timeout_header_max: 10s, max_stream_duration: 10s}
              retry_policy: {$defaults: other-hosts never-sent, num_retries: 1}
              timeout: 10s
            typed_per_filter_config:
              envoy.filters.http.cors:
                "@type": /envoy.extensions.filters.http.cors.v3.CorsPolicy
                allow_origin_string_match: [{safe_regex: {regex: ".*"}}]
                forward_not_matching_preflights: false
              envoy.filters.http.grpc_web: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.brotli: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.gzip: {"@type": /envoy.config.route.v3.FilterConfig}
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata:
              filter_metadata:
                steerway.error_pages: {pages: p-jke9rmCdjkipWS6x1f}
                steerway.request: {guards: true, local: true}
            typed_per_filter_config: {steerway.error_pages: {"@type": /envoy.config.route.v3.FilterConfig}}
        typed_per_filter_config:
          steerway.error_pages: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}
          steerway.rate_limit: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}
  TypedExtensionConfig edge/0.0.0.0:5432:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: web, idle_timeout: 60s, stat_prefix: edge_0_0_0_0_5432}
  TypedExtensionConfig steerway.addresses:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        matcher_tree:
          exact_match_map:
            map:
              Bieh1M26IBNKVLbyaWqP:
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
                                            - {remote_ip: {address_prefix: 10.0.0.0, prefix_len: 8}}
                                            - {remote_ip: {address_prefix: "::ffff:10.0.0.0", prefix_len: 104}}
                                      - not_id:
                                          or_ids:
                                            ids:
                                              - {remote_ip: {address_prefix: 10.9.0.0, prefix_len: 16}}
                                              - {remote_ip: {address_prefix: "::ffff:10.9.0.0", prefix_len: 112}}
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
              R7W6tHXaLz-R7W_US4lf:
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
                          typed_config: {"@type": /envoy.extensions.filters.http.buffer.v3.Buffer, max_request_bytes: 1024}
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
              R7W6tHXaLz-R7W_US4lf:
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
                                  headers: [{name: content-length, invert_match: true, range_match: {end: "1025"}}]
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
  Cluster api:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http2
    alt_stat_name: api
  Cluster web:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic to-http1
    alt_stat_name: web
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 100
  Cluster web (sticky):
    $defaults: cluster buffer no-limits plaintext panic to-http1
    alt_stat_name: web
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: web}
    lb_policy: RING_HASH
    metadata: {filter_metadata: {steerway: {service: web}}}
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 0
      max_ejection_percent: 100
    type: EDS
gRPC:
  Listener api: {$defaults: api-listener}
  Listener web: {$defaults: api-listener}
  RouteConfiguration api: {$defaults: to-itself}
  RouteConfiguration web: {$defaults: to-itself}
  Cluster api: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment api:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment web:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
