Envoy edge:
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
      steerway.client_rate_limit:
        "@type": /envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
        always_consume_default_token_bucket: false
        descriptors:
          - entries: [{key: limit, value: "0.0.0.0:80 limited#0 s_WlU7VwwmJswc2Kfp6n"}, {key: remote_address}]
            token_bucket: {fill_interval: 60s, max_tokens: 5, tokens_per_fill: 5}
          - entries: [{key: has_limit, value: "no"}]
            token_bucket: {fill_interval: 1s, max_tokens: 1000000000, tokens_per_fill: 1000000000}
        filter_enabled: {default_value: {denominator: MILLION, numerator: 1000000}}
        filter_enforced: {default_value: {denominator: MILLION, numerator: 1000000}}
        max_dynamic_descriptors: 100000
        rate_limited_as_resource_exhausted: true
        rate_limits:
          - actions:
              - metadata:
                  descriptor_key: limit
                  metadata_key: {key: steerway.client_rate_limit, path: [{key: "0"}]}
                  source: ROUTE_ENTRY
              - {remote_address: {}}
          - actions:
              - metadata:
                  default_value: "no"
                  descriptor_key: has_limit
                  metadata_key: {key: steerway.client_rate_limit, path: [{key: has_limit}]}
                  source: ROUTE_ENTRY
        stat_prefix: steerway_client_rate_limit
        token_bucket: {fill_interval: 86400s, max_tokens: 1, tokens_per_fill: 1}
      steerway.rate_limit:
        "@type": /envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
        always_consume_default_token_bucket: false
        descriptors:
          - entries: [{key: limit, value: "0.0.0.0:80 limited#1 gER3XVGFlm6-3sgAmYnk"}, {key: header}]
            token_bucket: {fill_interval: 1s, max_tokens: 100, tokens_per_fill: 100}
          - entries: [{key: limit, value: "0.0.0.0:80 limited#1 gER3XVGFlm6-3sgAmYnk"}, {key: header_match, value: absent}]
            token_bucket: {fill_interval: 1s, max_tokens: 100, tokens_per_fill: 100}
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
                  metadata_key: {key: steerway.rate_limit, path: [{key: 1 x-key}]}
                  source: ROUTE_ENTRY
              - {request_headers: {descriptor_key: header, header_name: x-key}}
          - actions:
              - metadata:
                  descriptor_key: limit
                  metadata_key: {key: steerway.rate_limit, path: [{key: 1 x-key}]}
                  source: ROUTE_ENTRY
              - header_value_match:
                  descriptor_value: absent
                  expect_match: false
                  headers: [{name: x-key, string_match: {safe_regex: {regex: "(?s).+"}}, treat_missing_header_as_empty: true}]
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
        source_code: {inline_string: (script c8f93ec8)}
    virtual_hosts:
      - $defaults: virtual-host
        name: app.example.com
        domains: [app.example.com]
        metadata:
          filter_metadata:
            steerway.request: {":guards": true, ":suspects": {x-email: true, x-user: true}, x-email: {}, x-user: {}}
        routes:
          - name: route/0
            match: {path: /ips}
            metadata: {filter_metadata: {steerway.request: {guards: true}}}
            route: {$defaults: http-route, cluster: web}
            typed_per_filter_config:
              steerway.addresses: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: WaDRVnyzEH8NGvZI6Nou}}
                    object_key: steerway.addresses
          - name: route/1
            match: {path: /sha}
            direct_response: {status: 204}
            metadata: {filter_metadata: {steerway.request: {guarded: true, guards: true, local: true}}}
            typed_per_filter_config:
              steerway.basic_auth: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: 5G_fCkpDRwlSAsLYzqUU}}
                    object_key: steerway.basic_auth
          - name: route/2
            match: {path: /bcrypt}
            metadata: {filter_metadata: {steerway.request: {guards: true}}}
            route: {$defaults: http-route, cluster: web}
            typed_per_filter_config:
              steerway.basic_auth: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: ZS5CSec1jcOosuytr2hi}}
                    object_key: steerway.basic_auth
          - name: route/3
            match: {path: /jwt}
            metadata: {filter_metadata: {steerway.request: {guards: true}}}
            route: {$defaults: http-route, cluster: web}
            typed_per_filter_config:
              steerway.jwt: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: t15VmXpdCY3RtmRCWIjC}}
                    object_key: steerway.jwt
          - name: route/4
            match: {path: /jwks}
            metadata: {filter_metadata: {steerway.request: {guards: true}}}
            route: {$defaults: http-route, cluster: web}
            typed_per_filter_config:
              steerway.jwt: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: h-vYI4R-Xxg8JwfoNioJ}}
                    object_key: steerway.jwt
          - name: route/app.example.com/0
            match:
              headers: [{name: cookie, string_match: {safe_regex: {regex: ".*steerway-b6cZgv3q-nonce.*"}}}]
              path: /callback
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guarded: true, guards: true, local: true}}}
            typed_per_filter_config:
              steerway.oidc: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: ECVUkd5Y0aBa5l_Cl3Kl}}
                    object_key: steerway.oidc
          - name: route/app.example.com/0
            match: {headers: [{name: cookie, string_match: {safe_regex: {regex: ".*steerway-b6cZgv3q-hmac.*"}}}], path: /logout}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guarded: true, guards: true, index: 6.0, local: true}}}
            typed_per_filter_config:
              steerway.oidc: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: ECVUkd5Y0aBa5l_Cl3Kl}}
                    object_key: steerway.oidc
          - name: route/app.example.com/0
            match: {prefix: /}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 7.0}}}
            route: {$defaults: http-route, cluster: web}
            typed_per_filter_config:
              steerway.oidc: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: ECVUkd5Y0aBa5l_Cl3Kl}}
                    object_key: steerway.oidc
        typed_per_filter_config:
          steerway.client_rate_limit: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}
          steerway.rate_limit: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}
      - $defaults: virtual-host
        name: undiscovered.example.com
        domains: [undiscovered.example.com]
        metadata:
          filter_metadata:
            steerway.request: {":guards": true, ":suspects": {x-email: true, x-user: true}, x-email: {}, x-user: {}}
        routes:
          - name: route/0
            match: {path: /ips}
            metadata: {filter_metadata: {steerway.request: {guards: true}}}
            route: {$defaults: http-route, cluster: web}
            typed_per_filter_config:
              steerway.addresses: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: WaDRVnyzEH8NGvZI6Nou}}
                    object_key: steerway.addresses
          - name: route/1
            match: {path: /sha}
            direct_response: {status: 204}
            metadata: {filter_metadata: {steerway.request: {guarded: true, guards: true, local: true}}}
            typed_per_filter_config:
              steerway.basic_auth: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: 5G_fCkpDRwlSAsLYzqUU}}
                    object_key: steerway.basic_auth
          - name: route/2
            match: {path: /bcrypt}
            metadata: {filter_metadata: {steerway.request: {guards: true}}}
            route: {$defaults: http-route, cluster: web}
            typed_per_filter_config:
              steerway.basic_auth: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: ZS5CSec1jcOosuytr2hi}}
                    object_key: steerway.basic_auth
          - name: route/3
            match: {path: /jwt}
            metadata: {filter_metadata: {steerway.request: {guards: true}}}
            route: {$defaults: http-route, cluster: web}
            typed_per_filter_config:
              steerway.jwt: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: t15VmXpdCY3RtmRCWIjC}}
                    object_key: steerway.jwt
          - name: route/4
            match: {path: /jwks}
            metadata: {filter_metadata: {steerway.request: {guards: true}}}
            route: {$defaults: http-route, cluster: web}
            typed_per_filter_config:
              steerway.jwt: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: h-vYI4R-Xxg8JwfoNioJ}}
                    object_key: steerway.jwt
          - name: route/undiscovered.example.com/0
            match:
              headers: [{name: cookie, string_match: {safe_regex: {regex: ".*steerway-X9NUDLgq-nonce.*"}}}]
              path: /oauth2/callback
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guarded: true, guards: true, local: true}}}
            typed_per_filter_config:
              steerway.oidc: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: 7iIfhl9-HJLM9v_9N_N3}}
                    object_key: steerway.oidc
          - name: route/undiscovered.example.com/0
            match:
              headers: [{name: cookie, string_match: {safe_regex: {regex: ".*steerway-X9NUDLgq-hmac.*"}}}]
              path: /oauth2/logout
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guarded: true, guards: true, index: 6.0, local: true}}}
            typed_per_filter_config:
              steerway.oidc: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: 7iIfhl9-HJLM9v_9N_N3}}
                    object_key: steerway.oidc
          - name: route/undiscovered.example.com/0
            match: {prefix: /}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 7.0}}}
            route: {$defaults: http-route, cluster: web}
            typed_per_filter_config:
              steerway.oidc: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: 7iIfhl9-HJLM9v_9N_N3}}
                    object_key: steerway.oidc
        typed_per_filter_config:
          steerway.client_rate_limit: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}
          steerway.rate_limit: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        metadata:
          filter_metadata:
            steerway.request:
              ":guards": true
              ":suspects": {x-email: true, x-user: true}
              x-email: {}
              x-key: {x-key: true}
              x-user: {}
        routes:
          - name: route/0
            match: {path: /ips}
            metadata: {filter_metadata: {steerway.request: {guards: true}}}
            route: {$defaults: http-route, cluster: web}
            typed_per_filter_config:
              steerway.addresses: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: WaDRVnyzEH8NGvZI6Nou}}
                    object_key: steerway.addresses
          - name: route/1
            match: {path: /sha}
            direct_response: {status: 204}
            metadata: {filter_metadata: {steerway.request: {guarded: true, guards: true, local: true}}}
            typed_per_filter_config:
              steerway.basic_auth: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: 5G_fCkpDRwlSAsLYzqUU}}
                    object_key: steerway.basic_auth
          - name: route/2
            match: {path: /bcrypt}
            metadata: {filter_metadata: {steerway.request: {guards: true}}}
            route: {$defaults: http-route, cluster: web}
            typed_per_filter_config:
              steerway.basic_auth: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: ZS5CSec1jcOosuytr2hi}}
                    object_key: steerway.basic_auth
          - name: route/3
            match: {path: /jwt}
            metadata: {filter_metadata: {steerway.request: {guards: true}}}
            route: {$defaults: http-route, cluster: web}
            typed_per_filter_config:
              steerway.jwt: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: t15VmXpdCY3RtmRCWIjC}}
                    object_key: steerway.jwt
          - name: route/4
            match: {path: /jwks}
            metadata: {filter_metadata: {steerway.request: {guards: true}}}
            route: {$defaults: http-route, cluster: web}
            typed_per_filter_config:
              steerway.jwt: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: h-vYI4R-Xxg8JwfoNioJ}}
                    object_key: steerway.jwt
          - name: route/5
            match: {path: /http}
            metadata: {filter_metadata: {steerway.request: {guards: true}}}
            route: {$defaults: http-route, cluster: web}
            typed_per_filter_config:
              steerway.external_auth: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: BKAto_JB6GG7Utx1UHrV}}
                    object_key: steerway.external_auth
          - name: route/6
            match: {path: /grpc}
            metadata: {filter_metadata: {steerway.request: {guards: true}}}
            route: {$defaults: http-route, cluster: web}
            typed_per_filter_config:
              steerway.external_auth: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: "-Oq42GAwnPG5-_Ofv_Zc"}}
                    object_key: steerway.external_auth
          - name: limited
            match: {prefix: /}
            metadata:
              filter_metadata:
                steerway.client_rate_limit: {"0": "0.0.0.0:80 limited#0 s_WlU7VwwmJswc2Kfp6n", has_limit: "yes"}
                steerway.rate_limit: {1 x-key: "0.0.0.0:80 limited#1 gER3XVGFlm6-3sgAmYnk", has_limit: "yes"}
                steerway.request: {guards: true}
            request_headers_to_add: [{append_action: OVERWRITE_IF_EXISTS, header: {key: x-key, value: "%REQ(x-key)%"}}]
            route: {$defaults: http-route, cluster: web}
            typed_per_filter_config:
              steerway.client_rate_limit: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.count_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.global_rate_limit: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.max_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.rate_limit: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: yl3WTDKxurZlrRWSnNlP}}
                    object_key: steerway.global_rate_limit
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: d7zfBFKfF_DA5AR-wVa_}}
                    object_key: steerway.count_request_body
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: d7zfBFKfF_DA5AR-wVa_}}
                    object_key: steerway.max_request_body
        typed_per_filter_config:
          steerway.client_rate_limit: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}
          steerway.rate_limit: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}
  TypedExtensionConfig steerway.addresses:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        matcher_tree:
          exact_match_map:
            map:
              WaDRVnyzEH8NGvZI6Nou:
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
                                            - {remote_ip: {address_prefix: 2001:db8::1, prefix_len: 128}}
                                            - {remote_ip: {address_prefix: "::ffff:192.0.2.0", prefix_len: 120}}
                                      - not_id:
                                          or_ids:
                                            ids:
                                              - {remote_ip: {address_prefix: 192.0.2.7, prefix_len: 32}}
                                              - {remote_ip: {address_prefix: "::ffff:192.0.2.7", prefix_len: 128}}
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
              5G_fCkpDRwlSAsLYzqUU:
                action:
                  name: ExecuteFilterAction
                  typed_config:
                    "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                    typed_config:
                      name: BasicAuth
                      typed_config:
                        "@type": /envoy.extensions.filters.http.basic_auth.v3.BasicAuth
                        forward_username_header: x-user
                        users: {inline_string: "ada:{SHA}CEo1Ae3vaEXy8eQZjsOiuBz1xrw=\n"}
              ZS5CSec1jcOosuytr2hi:
                action:
                  name: ExecuteFilterAction
                  typed_config:
                    "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                    typed_config:
                      name: Lua
                      typed_config:
                        "@type": /envoy.extensions.filters.http.lua.v3.Lua
                        default_source_code:
                          inline_string: "function envoy_on_request(handle) handle:respond({[\":status\"] = \"503\"}, \"this route's passwords are bcrypt or apr1, which Envoy cannot check by itself; run Envoy with `steerway agent`\\010\") end"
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
              d7zfBFKfF_DA5AR-wVa_:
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
                          typed_config: {"@type": /envoy.extensions.filters.http.buffer.v3.Buffer, max_request_bytes: 10000000}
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
              "-Oq42GAwnPG5-_Ofv_Zc":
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
                        grpc_service:
                          envoy_grpc: {authority: steerway, cluster_name: rules}
                          retry_policy:
                            $defaults: never-sent
                            num_retries: 5
                            retry_back_off: {base_interval: 0.001s, max_interval: 5s}
                          timeout: 5s
                        status_on_error: {code: ServiceUnavailable}
                        validate_mutations: true
              BKAto_JB6GG7Utx1UHrV:
                action:
                  name: ExecuteFilterAction
                  typed_config:
                    "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                    typed_config:
                      name: ExtAuthz
                      typed_config:
                        "@type": /envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
                        allowed_headers: {patterns: [{exact: cookie}]}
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
                            allowed_upstream_headers: {patterns: [{exact: x-email}]}
                          path_prefix: /check
                          retry_policy:
                            $defaults: never-sent
                            num_retries: 5
                            retry_back_off: {base_interval: 0.001s, max_interval: 1s}
                          server_uri: {cluster: login, timeout: 1s, uri: http://steerway}
                        status_on_error: {code: ServiceUnavailable}
                        validate_mutations: true
                        with_request_body: {max_request_bytes: 8192, pack_as_bytes: true}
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
  TypedExtensionConfig steerway.global_rate_limit:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        matcher_tree:
          exact_match_map:
            map:
              yl3WTDKxurZlrRWSnNlP:
                action:
                  name: ExecuteFilterAction
                  typed_config:
                    "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                    typed_config:
                      name: Lua
                      typed_config:
                        "@type": /envoy.extensions.filters.http.lua.v3.Lua
                        default_source_code:
                          inline_string: "function envoy_on_request(handle) handle:respond({[\":status\"] = \"503\"}, \"this route's rate limit is counted by a service, which needs Envoy 1.40 or later\\010\") end"
          input:
            name: FilterStateInput
            typed_config:
              "@type": /envoy.extensions.matching.common_inputs.network.v3.FilterStateInput
              key: steerway.global_rate_limit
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
        matcher_tree:
          exact_match_map:
            map:
              h-vYI4R-Xxg8JwfoNioJ:
                action:
                  name: ExecuteFilterAction
                  typed_config:
                    "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                    typed_config:
                      name: JwtAuthentication
                      typed_config:
                        "@type": /envoy.extensions.filters.http.jwt_authn.v3.JwtAuthentication
                        providers:
                          provider:
                            forward: true
                            from_headers:
                              - {name: authorization, value_prefix: "Bearer "}
                              - {name: authorization, value_prefix: "bearer "}
                            issuer: me
                            remote_jwks:
                              cache_duration: 300s
                              http_uri:
                                cluster: id.example.com:443 (url HHQXMJRXZIrvXhRT2xos)
                                timeout: 5s
                                uri: https://id.example.com/keys
                              retry_policy:
                                $defaults: never-sent
                                num_retries: 5
                                retry_back_off: {base_interval: 0.001s, max_interval: 5s}
                        rules: [{match: {prefix: ""}, requires: {provider_name: provider}}]
              t15VmXpdCY3RtmRCWIjC:
                action:
                  name: ExecuteFilterAction
                  typed_config:
                    "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                    typed_config:
                      name: JwtAuthentication
                      typed_config:
                        "@type": /envoy.extensions.filters.http.jwt_authn.v3.JwtAuthentication
                        providers:
                          provider:
                            audiences: [shop]
                            claim_to_headers: [{claim_name: sub, header_name: x-user}]
                            forward: true
                            from_cookies: [token]
                            from_headers:
                              - {name: authorization, value_prefix: "Bearer "}
                              - {name: authorization, value_prefix: "bearer "}
                            issuer: https://id.example.com
                            local_jwks:
                              inline_string: "{\"keys\":[{\"kty\":\"EC\",\"kid\":\"1\",\"crv\":\"P-256\",\"x\":\"y4yZbQ1j4EVBdIabg-BBaRS7JIN5CTy97qM9vahFhgs\",\"y\":\"s8U7buzI1lJ_MPMfXoEwl85737t2vYefjF4LVtjKS6Q\"}]}"
                        rules: [{match: {prefix: ""}, requires: {provider_name: provider}}]
          input:
            name: FilterStateInput
            typed_config: {"@type": /envoy.extensions.matching.common_inputs.network.v3.FilterStateInput, key: steerway.jwt}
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
              d7zfBFKfF_DA5AR-wVa_:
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
                                  headers: [{name: content-length, invert_match: true, range_match: {end: "10000001"}}]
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
  TypedExtensionConfig steerway.oidc:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        matcher_tree:
          exact_match_map:
            map:
              7iIfhl9-HJLM9v_9N_N3:
                action:
                  name: ExecuteFilterAction
                  typed_config:
                    "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                    typed_config:
                      name: Lua
                      typed_config:
                        "@type": /envoy.extensions.filters.http.lua.v3.Lua
                        default_source_code:
                          inline_string: "function envoy_on_request(handle) handle:respond({[\":status\"] = \"503\"}, \"this route's login is not available: the OpenID provider's discovery document has not been fetched; `steerway status` says why\\010\") end"
              ECVUkd5Y0aBa5l_Cl3Kl:
                matcher:
                  matcher_tree:
                    exact_match_map:
                      map:
                        (unused):
                          action:
                            name: ExecuteFilterAction
                            typed_config:
                              "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                              typed_config:
                                name: ExtAuthz
                                typed_config:
                                  "@type": /envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
                                  grpc_service:
                                    envoy_grpc: {authority: steerway, cluster_name: oidc dWVdpuSOjIX1x98iWAtr (secrets)}
                    input:
                      name: HttpRequestHeaderMatchInput
                      typed_config: {"@type": /envoy.type.matcher.v3.HttpRequestHeaderMatchInput, header_name: ":method"}
                  on_no_match:
                    action:
                      name: ExecuteFilterAction
                      typed_config:
                        "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                        typed_config:
                          name: OAuth2
                          typed_config:
                            "@type": /envoy.extensions.filters.http.oauth2.v3.OAuth2
                            config:
                              auth_scopes: [openid, email]
                              authorization_endpoint: https://id.example.com/auth
                              cookie_configs:
                                bearer_token_cookie_config: {same_site: LAX}
                                code_verifier_cookie_config: {same_site: LAX}
                                id_token_cookie_config: {same_site: LAX}
                                oauth_expires_cookie_config: {same_site: LAX}
                                oauth_hmac_cookie_config: {same_site: LAX}
                                oauth_nonce_cookie_config: {same_site: LAX}
                                refresh_token_cookie_config: {same_site: LAX}
                              credentials:
                                client_id: shop
                                cookie_names:
                                  bearer_token: steerway-b6cZgv3q-access
                                  code_verifier: steerway-b6cZgv3q-verifier
                                  id_token: steerway-b6cZgv3q-id
                                  oauth_expires: steerway-b6cZgv3q-expires
                                  oauth_hmac: steerway-b6cZgv3q-hmac
                                  oauth_nonce: steerway-b6cZgv3q-nonce
                                  refresh_token: steerway-b6cZgv3q-refresh
                                hmac_secret: {name: oidc dWVdpuSOjIX1x98iWAtr cookie key, sds_config: {$defaults: ads}}
                                token_secret: {name: oidc dWVdpuSOjIX1x98iWAtr client secret, sds_config: {$defaults: ads}}
                              default_expires_in: 3600s
                              end_session_endpoint: https://id.example.com/end
                              forward_bearer_token: true
                              redirect_path_matcher: {path: {exact: /callback}}
                              redirect_uri: "%REQ(x-forwarded-proto)%://%REQ(:authority)%/callback"
                              retry_policy:
                                $defaults: never-sent
                                num_retries: 5
                                retry_back_off: {base_interval: 0.001s, max_interval: 5s}
                              signout_path: {path: {exact: /logout}}
                              token_endpoint:
                                cluster: id.example.com:443 (url HHQXMJRXZIrvXhRT2xos)
                                timeout: 5s
                                uri: https://id.example.com/token
          input:
            name: FilterStateInput
            typed_config: {"@type": /envoy.extensions.matching.common_inputs.network.v3.FilterStateInput, key: steerway.oidc}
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
  Cluster id.example.com:443 (url HHQXMJRXZIrvXhRT2xos):
    alt_stat_name: id_example_com_443
    connect_timeout: 3s
    dns_lookup_family: V4_PREFERRED
    load_assignment:
      cluster_name: id.example.com:443 (url HHQXMJRXZIrvXhRT2xos)
      endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: id.example.com, port_value: 443}}}}]}]
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: id.example.com}, san_type: DNS}]}
            validation_context_sds_secret_config:
              name: id.example.com:443 (url HHQXMJRXZIrvXhRT2xos)/ca
              sds_config: {$defaults: ads}
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: id.example.com
    type: STRICT_DNS
    wait_for_warm_on_init: false
  Cluster login:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: login
  Cluster oidc dWVdpuSOjIX1x98iWAtr (secrets):
    alt_stat_name: steerway_secrets
    typed_extension_protocol_options:
      envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
        "@type": /envoy.extensions.upstreams.http.v3.HttpProtocolOptions
        explicit_http_config: {http2_protocol_options: {}}
        http_filters:
          - name: oidc dWVdpuSOjIX1x98iWAtr client secret
            typed_config:
              "@type": /envoy.extensions.filters.http.credential_injector.v3.CredentialInjector
              credential:
                name: envoy.http.injected_credentials.generic
                typed_config:
                  "@type": /envoy.extensions.http.injected_credentials.generic.v3.Generic
                  credential: {name: oidc dWVdpuSOjIX1x98iWAtr client secret, sds_config: {$defaults: ads}}
          - name: oidc dWVdpuSOjIX1x98iWAtr cookie key
            typed_config:
              "@type": /envoy.extensions.filters.http.credential_injector.v3.CredentialInjector
              credential:
                name: envoy.http.injected_credentials.generic
                typed_config:
                  "@type": /envoy.extensions.http.injected_credentials.generic.v3.Generic
                  credential: {name: oidc dWVdpuSOjIX1x98iWAtr cookie key, sds_config: {$defaults: ads}}
          - name: envoy.filters.http.upstream_codec
            typed_config: {"@type": /envoy.extensions.filters.http.upstream_codec.v3.UpstreamCodec}
  Cluster rules:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http2
    alt_stat_name: rules
  Cluster web:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web
  Secret id.example.com:443 (url HHQXMJRXZIrvXhRT2xos)/ca:
    validation_context: {trusted_ca: {inline_string: (PEM ca.crt a62628b4)}}
  Secret oidc dWVdpuSOjIX1x98iWAtr client secret: {generic_secret: {secret: {inline_bytes: YS1zZWNyZXQ=}}}
  Secret oidc dWVdpuSOjIX1x98iWAtr cookie key:
    generic_secret: {secret: {inline_bytes: eBnF1W0Dm7Qow7H0peyv0UFng0d9CZsIAe47nkNtgVU=}}
"Envoy edge, 1.40 with an agent":
  Listener edge/0.0.0.0:80:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 80}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:80}
              rds: {config_source: {ads: {}, initial_fetch_timeout: 0s}, route_config_name: edge/0.0.0.0:80/vhds}
              stat_prefix: edge_0_0_0_0_80
  RouteConfiguration edge/0.0.0.0:80/vhds:
    $defaults: route-table
    max_direct_response_body_size_bytes: 262144
    typed_per_filter_config:
      steerway.attempt:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 509d9b53)}
      steerway.client_rate_limit:
        "@type": /envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
        always_consume_default_token_bucket: false
        descriptors:
          - entries: [{key: limit, value: "0.0.0.0:80 limited#0 s_WlU7VwwmJswc2Kfp6n"}, {key: remote_address}]
            token_bucket: {fill_interval: 60s, max_tokens: 5, tokens_per_fill: 5}
          - entries: [{key: has_limit, value: "no"}]
            token_bucket: {fill_interval: 1s, max_tokens: 1000000000, tokens_per_fill: 1000000000}
        filter_enabled: {default_value: {denominator: MILLION, numerator: 1000000}}
        filter_enforced: {default_value: {denominator: MILLION, numerator: 1000000}}
        max_dynamic_descriptors: 100000
        rate_limited_as_resource_exhausted: true
        rate_limits:
          - actions:
              - metadata:
                  descriptor_key: limit
                  metadata_key: {key: steerway.client_rate_limit, path: [{key: "0"}]}
                  source: ROUTE_ENTRY
              - {remote_address: {}}
          - actions:
              - metadata:
                  default_value: "no"
                  descriptor_key: has_limit
                  metadata_key: {key: steerway.client_rate_limit, path: [{key: has_limit}]}
                  source: ROUTE_ENTRY
        stat_prefix: steerway_client_rate_limit
        token_bucket: {fill_interval: 86400s, max_tokens: 1, tokens_per_fill: 1}
      steerway.rate_limit:
        "@type": /envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit
        always_consume_default_token_bucket: false
        descriptors:
          - entries: [{key: limit, value: "0.0.0.0:80 limited#1 gER3XVGFlm6-3sgAmYnk"}, {key: header}]
            token_bucket: {fill_interval: 1s, max_tokens: 100, tokens_per_fill: 100}
          - entries: [{key: limit, value: "0.0.0.0:80 limited#1 gER3XVGFlm6-3sgAmYnk"}, {key: header_match, value: absent}]
            token_bucket: {fill_interval: 1s, max_tokens: 100, tokens_per_fill: 100}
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
                  metadata_key: {key: steerway.rate_limit, path: [{key: 1 x-key}]}
                  source: ROUTE_ENTRY
              - {request_headers: {descriptor_key: header, header_name: x-key}}
          - actions:
              - metadata:
                  descriptor_key: limit
                  metadata_key: {key: steerway.rate_limit, path: [{key: 1 x-key}]}
                  source: ROUTE_ENTRY
              - header_value_match:
                  descriptor_value: absent
                  expect_match: false
                  headers: [{name: x-key, string_match: {safe_regex: {regex: "(?s).+"}}, treat_missing_header_as_empty: true}]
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
        source_code: {inline_string: (script c8f93ec8)}
    vhds: {config_source: {$defaults: ads}}
  TypedExtensionConfig steerway.basic_auth:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        matcher_tree:
          exact_match_map:
            map:
              5G_fCkpDRwlSAsLYzqUU:
                action:
                  name: ExecuteFilterAction
                  typed_config:
                    "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                    typed_config:
                      name: BasicAuth
                      typed_config:
                        "@type": /envoy.extensions.filters.http.basic_auth.v3.BasicAuth
                        forward_username_header: x-user
                        users: {inline_string: "ada:{SHA}CEo1Ae3vaEXy8eQZjsOiuBz1xrw=\n"}
              ZS5CSec1jcOosuytr2hi:
                matcher:
                  matcher_tree:
                    exact_match_map:
                      map:
                        (unused):
                          action:
                            name: ExecuteFilterAction
                            typed_config:
                              "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                              typed_config:
                                name: BasicAuth
                                typed_config:
                                  "@type": /envoy.extensions.filters.http.basic_auth.v3.BasicAuth
                                  users: {inline_string: (script 5dbee65b)}
                    input:
                      name: HttpRequestHeaderMatchInput
                      typed_config: {"@type": /envoy.type.matcher.v3.HttpRequestHeaderMatchInput, header_name: ":method"}
                  on_no_match:
                    action:
                      name: ExecuteFilterAction
                      typed_config:
                        "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                        typed_config:
                          name: ExtAuthz
                          typed_config:
                            "@type": /envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
                            allowed_headers: {patterns: [{exact: authorization}]}
                            grpc_service:
                              envoy_grpc: {authority: steerway, cluster_name: steerway_xds}
                              initial_metadata: [{key: steerway-htpasswd, value: 9yhJlAGkyMLqxHPy949T}]
                              timeout: 10s
                            stat_prefix: basic_auth
                            status_on_error: {code: ServiceUnavailable}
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
              d7zfBFKfF_DA5AR-wVa_:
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
                          name: BodySizeLimit
                          typed_config:
                            "@type": /envoy.extensions.filters.http.body_size_limit.v3.BodySizeLimit
                            max_request_bytes: "10000000"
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
  TypedExtensionConfig steerway.global_rate_limit:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        matcher_tree:
          exact_match_map:
            map:
              yl3WTDKxurZlrRWSnNlP:
                action:
                  name: ExecuteFilterAction
                  typed_config:
                    "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                    typed_config:
                      name: RateLimit
                      typed_config:
                        "@type": /envoy.extensions.filters.http.ratelimit.v3.RateLimit
                        domain: shop
                        failure_mode_deny: true
                        rate_limit_service: {grpc_service: {envoy_grpc: {authority: steerway, cluster_name: rules}}}
                        rate_limited_as_resource_exhausted: true
                        rate_limits:
                          - actions: [{generic_key: {descriptor_key: limit, descriptor_value: "edge 0.0.0.0:80 limited#2"}}]
                            limit: {rate_limit: {requests_per_unit: 1000, unit: HOUR}}
                        status_on_error: {code: ServiceUnavailable}
                        timeout: 2s
          input:
            name: FilterStateInput
            typed_config:
              "@type": /envoy.extensions.matching.common_inputs.network.v3.FilterStateInput
              key: steerway.global_rate_limit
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
"Envoy edge, per-type SotW":
  Listener edge/0.0.0.0:80:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 80}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log
              http_filters:
                - name: steerway.select
                  disabled: true
                  typed_config: {"@type": /envoy.extensions.filters.http.set_filter_state.v3.Config}
                - {name: steerway.error_pages, disabled: true, typed_config: {"@type": /envoy.extensions.filters.http.lua.v3.Lua}}
                - name: steerway.request
                  typed_config: {"@type": /envoy.extensions.filters.http.lua.v3.Lua, clear_route_cache: false}
                - name: steerway.addresses
                  config_discovery:
                    config_source:
                      api_config_source:
                        api_type: GRPC
                        grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                        set_node_on_first_message_only: true
                        transport_api_version: V3
                      initial_fetch_timeout: 0s
                      resource_api_version: V3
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
                    config_source:
                      api_config_source:
                        api_type: GRPC
                        grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                        set_node_on_first_message_only: true
                        transport_api_version: V3
                      initial_fetch_timeout: 0s
                      resource_api_version: V3
                    type_urls:
                      - /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                      - /envoy.extensions.filters.http.lua.v3.Lua
                  disabled: true
                - name: steerway.count_request_body
                  config_discovery:
                    config_source:
                      api_config_source:
                        api_type: GRPC
                        grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                        set_node_on_first_message_only: true
                        transport_api_version: V3
                      initial_fetch_timeout: 0s
                      resource_api_version: V3
                    type_urls:
                      - /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                      - /envoy.extensions.filters.http.lua.v3.Lua
                  disabled: true
                - name: steerway.basic_auth
                  config_discovery:
                    config_source:
                      api_config_source:
                        api_type: GRPC
                        grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                        set_node_on_first_message_only: true
                        transport_api_version: V3
                      initial_fetch_timeout: 0s
                      resource_api_version: V3
                    type_urls:
                      - /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                      - /envoy.extensions.filters.http.lua.v3.Lua
                  disabled: true
                - name: steerway.oidc
                  config_discovery:
                    config_source:
                      api_config_source:
                        api_type: GRPC
                        grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                        set_node_on_first_message_only: true
                        transport_api_version: V3
                      initial_fetch_timeout: 0s
                      resource_api_version: V3
                    type_urls:
                      - /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                      - /envoy.extensions.filters.http.lua.v3.Lua
                  disabled: true
                - name: steerway.jwt
                  config_discovery:
                    config_source:
                      api_config_source:
                        api_type: GRPC
                        grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                        set_node_on_first_message_only: true
                        transport_api_version: V3
                      initial_fetch_timeout: 0s
                      resource_api_version: V3
                    type_urls:
                      - /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                      - /envoy.extensions.filters.http.lua.v3.Lua
                  disabled: true
                - name: steerway.external_auth
                  config_discovery:
                    config_source:
                      api_config_source:
                        api_type: GRPC
                        grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                        set_node_on_first_message_only: true
                        transport_api_version: V3
                      initial_fetch_timeout: 0s
                      resource_api_version: V3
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
                    config_source:
                      api_config_source:
                        api_type: GRPC
                        grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                        set_node_on_first_message_only: true
                        transport_api_version: V3
                      initial_fetch_timeout: 0s
                      resource_api_version: V3
                    type_urls:
                      - /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                      - /envoy.extensions.filters.http.lua.v3.Lua
                  disabled: true
                - name: steerway.descriptor_rate_limit
                  config_discovery:
                    config_source:
                      api_config_source:
                        api_type: GRPC
                        grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                        set_node_on_first_message_only: true
                        transport_api_version: V3
                      initial_fetch_timeout: 0s
                      resource_api_version: V3
                    type_urls:
                      - /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                      - /envoy.extensions.filters.http.lua.v3.Lua
                  disabled: true
                - name: steerway.max_request_body
                  config_discovery:
                    config_source:
                      api_config_source:
                        api_type: GRPC
                        grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                        set_node_on_first_message_only: true
                        transport_api_version: V3
                      initial_fetch_timeout: 0s
                      resource_api_version: V3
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
                    config_source:
                      api_config_source:
                        api_type: GRPC
                        grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                        set_node_on_first_message_only: true
                        transport_api_version: V3
                      initial_fetch_timeout: 0s
                      resource_api_version: V3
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
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:80}
              rds:
                config_source:
                  api_config_source:
                    api_type: GRPC
                    grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                    set_node_on_first_message_only: true
                    transport_api_version: V3
                  initial_fetch_timeout: 0s
                route_config_name: edge/0.0.0.0:80
              stat_prefix: edge_0_0_0_0_80
  TypedExtensionConfig steerway.oidc:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        matcher_tree:
          exact_match_map:
            map:
              7iIfhl9-HJLM9v_9N_N3:
                action:
                  name: ExecuteFilterAction
                  typed_config:
                    "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                    typed_config:
                      name: Lua
                      typed_config:
                        "@type": /envoy.extensions.filters.http.lua.v3.Lua
                        default_source_code:
                          inline_string: "function envoy_on_request(handle) handle:respond({[\":status\"] = \"503\"}, \"this route's login is not available: the OpenID provider's discovery document has not been fetched; `steerway status` says why\\010\") end"
              ECVUkd5Y0aBa5l_Cl3Kl:
                matcher:
                  matcher_tree:
                    exact_match_map:
                      map:
                        (unused):
                          action:
                            name: ExecuteFilterAction
                            typed_config:
                              "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                              typed_config:
                                name: ExtAuthz
                                typed_config:
                                  "@type": /envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
                                  grpc_service:
                                    envoy_grpc: {authority: steerway, cluster_name: oidc dWVdpuSOjIX1x98iWAtr (secrets)}
                    input:
                      name: HttpRequestHeaderMatchInput
                      typed_config: {"@type": /envoy.type.matcher.v3.HttpRequestHeaderMatchInput, header_name: ":method"}
                  on_no_match:
                    action:
                      name: ExecuteFilterAction
                      typed_config:
                        "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                        typed_config:
                          name: OAuth2
                          typed_config:
                            "@type": /envoy.extensions.filters.http.oauth2.v3.OAuth2
                            config:
                              auth_scopes: [openid, email]
                              authorization_endpoint: https://id.example.com/auth
                              cookie_configs:
                                bearer_token_cookie_config: {same_site: LAX}
                                code_verifier_cookie_config: {same_site: LAX}
                                id_token_cookie_config: {same_site: LAX}
                                oauth_expires_cookie_config: {same_site: LAX}
                                oauth_hmac_cookie_config: {same_site: LAX}
                                oauth_nonce_cookie_config: {same_site: LAX}
                                refresh_token_cookie_config: {same_site: LAX}
                              credentials:
                                client_id: shop
                                cookie_names:
                                  bearer_token: steerway-b6cZgv3q-access
                                  code_verifier: steerway-b6cZgv3q-verifier
                                  id_token: steerway-b6cZgv3q-id
                                  oauth_expires: steerway-b6cZgv3q-expires
                                  oauth_hmac: steerway-b6cZgv3q-hmac
                                  oauth_nonce: steerway-b6cZgv3q-nonce
                                  refresh_token: steerway-b6cZgv3q-refresh
                                hmac_secret:
                                  name: oidc dWVdpuSOjIX1x98iWAtr cookie key
                                  sds_config:
                                    api_config_source:
                                      api_type: GRPC
                                      grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                                      set_node_on_first_message_only: true
                                      transport_api_version: V3
                                    initial_fetch_timeout: 0s
                                    resource_api_version: V3
                                token_secret:
                                  name: oidc dWVdpuSOjIX1x98iWAtr client secret
                                  sds_config:
                                    api_config_source:
                                      api_type: GRPC
                                      grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                                      set_node_on_first_message_only: true
                                      transport_api_version: V3
                                    initial_fetch_timeout: 0s
                                    resource_api_version: V3
                              default_expires_in: 3600s
                              end_session_endpoint: https://id.example.com/end
                              forward_bearer_token: true
                              redirect_path_matcher: {path: {exact: /callback}}
                              redirect_uri: "%REQ(x-forwarded-proto)%://%REQ(:authority)%/callback"
                              retry_policy:
                                $defaults: never-sent
                                num_retries: 5
                                retry_back_off: {base_interval: 0.001s, max_interval: 5s}
                              signout_path: {path: {exact: /logout}}
                              token_endpoint:
                                cluster: id.example.com:443 (url HHQXMJRXZIrvXhRT2xos)
                                timeout: 5s
                                uri: https://id.example.com/token
          input:
            name: FilterStateInput
            typed_config: {"@type": /envoy.extensions.matching.common_inputs.network.v3.FilterStateInput, key: steerway.oidc}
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
  Cluster id.example.com:443 (url HHQXMJRXZIrvXhRT2xos):
    alt_stat_name: id_example_com_443
    connect_timeout: 3s
    dns_lookup_family: V4_PREFERRED
    load_assignment:
      cluster_name: id.example.com:443 (url HHQXMJRXZIrvXhRT2xos)
      endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: id.example.com, port_value: 443}}}}]}]
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: id.example.com}, san_type: DNS}]}
            validation_context_sds_secret_config:
              name: id.example.com:443 (url HHQXMJRXZIrvXhRT2xos)/ca
              sds_config:
                api_config_source:
                  api_type: GRPC
                  grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                  set_node_on_first_message_only: true
                  transport_api_version: V3
                initial_fetch_timeout: 0s
                resource_api_version: V3
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: id.example.com
    type: STRICT_DNS
    wait_for_warm_on_init: false
  Cluster login:
    $defaults: cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: login
    eds_cluster_config:
      eds_config:
        api_config_source:
          api_type: GRPC
          grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
          set_node_on_first_message_only: true
          transport_api_version: V3
        initial_fetch_timeout: 0s
        resource_api_version: V3
    type: EDS
  Cluster oidc dWVdpuSOjIX1x98iWAtr (secrets):
    alt_stat_name: steerway_secrets
    typed_extension_protocol_options:
      envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
        "@type": /envoy.extensions.upstreams.http.v3.HttpProtocolOptions
        explicit_http_config: {http2_protocol_options: {}}
        http_filters:
          - name: oidc dWVdpuSOjIX1x98iWAtr client secret
            typed_config:
              "@type": /envoy.extensions.filters.http.credential_injector.v3.CredentialInjector
              credential:
                name: envoy.http.injected_credentials.generic
                typed_config:
                  "@type": /envoy.extensions.http.injected_credentials.generic.v3.Generic
                  credential:
                    name: oidc dWVdpuSOjIX1x98iWAtr client secret
                    sds_config:
                      api_config_source:
                        api_type: GRPC
                        grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                        set_node_on_first_message_only: true
                        transport_api_version: V3
                      initial_fetch_timeout: 0s
                      resource_api_version: V3
          - name: oidc dWVdpuSOjIX1x98iWAtr cookie key
            typed_config:
              "@type": /envoy.extensions.filters.http.credential_injector.v3.CredentialInjector
              credential:
                name: envoy.http.injected_credentials.generic
                typed_config:
                  "@type": /envoy.extensions.http.injected_credentials.generic.v3.Generic
                  credential:
                    name: oidc dWVdpuSOjIX1x98iWAtr cookie key
                    sds_config:
                      api_config_source:
                        api_type: GRPC
                        grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                        set_node_on_first_message_only: true
                        transport_api_version: V3
                      initial_fetch_timeout: 0s
                      resource_api_version: V3
          - name: envoy.filters.http.upstream_codec
            typed_config: {"@type": /envoy.extensions.filters.http.upstream_codec.v3.UpstreamCodec}
  Cluster rules:
    $defaults: cluster service buffer no-limits plaintext least-request panic outliers to-http2
    alt_stat_name: rules
    eds_cluster_config:
      eds_config:
        api_config_source:
          api_type: GRPC
          grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
          set_node_on_first_message_only: true
          transport_api_version: V3
        initial_fetch_timeout: 0s
        resource_api_version: V3
    type: EDS
  Cluster web:
    $defaults: cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web
    eds_cluster_config:
      eds_config:
        api_config_source:
          api_type: GRPC
          grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
          set_node_on_first_message_only: true
          transport_api_version: V3
        initial_fetch_timeout: 0s
        resource_api_version: V3
    type: EDS
"Envoy edge, per-type delta":
  Listener edge/0.0.0.0:80:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 80}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log
              http_filters:
                - name: steerway.select
                  disabled: true
                  typed_config: {"@type": /envoy.extensions.filters.http.set_filter_state.v3.Config}
                - {name: steerway.error_pages, disabled: true, typed_config: {"@type": /envoy.extensions.filters.http.lua.v3.Lua}}
                - name: steerway.request
                  typed_config: {"@type": /envoy.extensions.filters.http.lua.v3.Lua, clear_route_cache: false}
                - name: steerway.addresses
                  config_discovery:
                    config_source:
                      api_config_source:
                        api_type: DELTA_GRPC
                        grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                        set_node_on_first_message_only: true
                        transport_api_version: V3
                      initial_fetch_timeout: 0s
                      resource_api_version: V3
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
                    config_source:
                      api_config_source:
                        api_type: DELTA_GRPC
                        grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                        set_node_on_first_message_only: true
                        transport_api_version: V3
                      initial_fetch_timeout: 0s
                      resource_api_version: V3
                    type_urls:
                      - /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                      - /envoy.extensions.filters.http.lua.v3.Lua
                  disabled: true
                - name: steerway.count_request_body
                  config_discovery:
                    config_source:
                      api_config_source:
                        api_type: DELTA_GRPC
                        grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                        set_node_on_first_message_only: true
                        transport_api_version: V3
                      initial_fetch_timeout: 0s
                      resource_api_version: V3
                    type_urls:
                      - /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                      - /envoy.extensions.filters.http.lua.v3.Lua
                  disabled: true
                - name: steerway.basic_auth
                  config_discovery:
                    config_source:
                      api_config_source:
                        api_type: DELTA_GRPC
                        grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                        set_node_on_first_message_only: true
                        transport_api_version: V3
                      initial_fetch_timeout: 0s
                      resource_api_version: V3
                    type_urls:
                      - /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                      - /envoy.extensions.filters.http.lua.v3.Lua
                  disabled: true
                - name: steerway.oidc
                  config_discovery:
                    config_source:
                      api_config_source:
                        api_type: DELTA_GRPC
                        grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                        set_node_on_first_message_only: true
                        transport_api_version: V3
                      initial_fetch_timeout: 0s
                      resource_api_version: V3
                    type_urls:
                      - /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                      - /envoy.extensions.filters.http.lua.v3.Lua
                  disabled: true
                - name: steerway.jwt
                  config_discovery:
                    config_source:
                      api_config_source:
                        api_type: DELTA_GRPC
                        grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                        set_node_on_first_message_only: true
                        transport_api_version: V3
                      initial_fetch_timeout: 0s
                      resource_api_version: V3
                    type_urls:
                      - /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                      - /envoy.extensions.filters.http.lua.v3.Lua
                  disabled: true
                - name: steerway.external_auth
                  config_discovery:
                    config_source:
                      api_config_source:
                        api_type: DELTA_GRPC
                        grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                        set_node_on_first_message_only: true
                        transport_api_version: V3
                      initial_fetch_timeout: 0s
                      resource_api_version: V3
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
                    config_source:
                      api_config_source:
                        api_type: DELTA_GRPC
                        grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                        set_node_on_first_message_only: true
                        transport_api_version: V3
                      initial_fetch_timeout: 0s
                      resource_api_version: V3
                    type_urls:
                      - /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                      - /envoy.extensions.filters.http.lua.v3.Lua
                  disabled: true
                - name: steerway.descriptor_rate_limit
                  config_discovery:
                    config_source:
                      api_config_source:
                        api_type: DELTA_GRPC
                        grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                        set_node_on_first_message_only: true
                        transport_api_version: V3
                      initial_fetch_timeout: 0s
                      resource_api_version: V3
                    type_urls:
                      - /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                      - /envoy.extensions.filters.http.lua.v3.Lua
                  disabled: true
                - name: steerway.max_request_body
                  config_discovery:
                    config_source:
                      api_config_source:
                        api_type: DELTA_GRPC
                        grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                        set_node_on_first_message_only: true
                        transport_api_version: V3
                      initial_fetch_timeout: 0s
                      resource_api_version: V3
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
                    config_source:
                      api_config_source:
                        api_type: DELTA_GRPC
                        grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                        set_node_on_first_message_only: true
                        transport_api_version: V3
                      initial_fetch_timeout: 0s
                      resource_api_version: V3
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
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:80}
              rds:
                config_source:
                  api_config_source:
                    api_type: DELTA_GRPC
                    grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                    set_node_on_first_message_only: true
                    transport_api_version: V3
                  initial_fetch_timeout: 0s
                route_config_name: edge/0.0.0.0:80
              stat_prefix: edge_0_0_0_0_80
  TypedExtensionConfig steerway.oidc:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        matcher_tree:
          exact_match_map:
            map:
              7iIfhl9-HJLM9v_9N_N3:
                action:
                  name: ExecuteFilterAction
                  typed_config:
                    "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                    typed_config:
                      name: Lua
                      typed_config:
                        "@type": /envoy.extensions.filters.http.lua.v3.Lua
                        default_source_code:
                          inline_string: "function envoy_on_request(handle) handle:respond({[\":status\"] = \"503\"}, \"this route's login is not available: the OpenID provider's discovery document has not been fetched; `steerway status` says why\\010\") end"
              ECVUkd5Y0aBa5l_Cl3Kl:
                matcher:
                  matcher_tree:
                    exact_match_map:
                      map:
                        (unused):
                          action:
                            name: ExecuteFilterAction
                            typed_config:
                              "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                              typed_config:
                                name: ExtAuthz
                                typed_config:
                                  "@type": /envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
                                  grpc_service:
                                    envoy_grpc: {authority: steerway, cluster_name: oidc dWVdpuSOjIX1x98iWAtr (secrets)}
                    input:
                      name: HttpRequestHeaderMatchInput
                      typed_config: {"@type": /envoy.type.matcher.v3.HttpRequestHeaderMatchInput, header_name: ":method"}
                  on_no_match:
                    action:
                      name: ExecuteFilterAction
                      typed_config:
                        "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                        typed_config:
                          name: OAuth2
                          typed_config:
                            "@type": /envoy.extensions.filters.http.oauth2.v3.OAuth2
                            config:
                              auth_scopes: [openid, email]
                              authorization_endpoint: https://id.example.com/auth
                              cookie_configs:
                                bearer_token_cookie_config: {same_site: LAX}
                                code_verifier_cookie_config: {same_site: LAX}
                                id_token_cookie_config: {same_site: LAX}
                                oauth_expires_cookie_config: {same_site: LAX}
                                oauth_hmac_cookie_config: {same_site: LAX}
                                oauth_nonce_cookie_config: {same_site: LAX}
                                refresh_token_cookie_config: {same_site: LAX}
                              credentials:
                                client_id: shop
                                cookie_names:
                                  bearer_token: steerway-b6cZgv3q-access
                                  code_verifier: steerway-b6cZgv3q-verifier
                                  id_token: steerway-b6cZgv3q-id
                                  oauth_expires: steerway-b6cZgv3q-expires
                                  oauth_hmac: steerway-b6cZgv3q-hmac
                                  oauth_nonce: steerway-b6cZgv3q-nonce
                                  refresh_token: steerway-b6cZgv3q-refresh
                                hmac_secret:
                                  name: oidc dWVdpuSOjIX1x98iWAtr cookie key
                                  sds_config:
                                    api_config_source:
                                      api_type: DELTA_GRPC
                                      grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                                      set_node_on_first_message_only: true
                                      transport_api_version: V3
                                    initial_fetch_timeout: 0s
                                    resource_api_version: V3
                                token_secret:
                                  name: oidc dWVdpuSOjIX1x98iWAtr client secret
                                  sds_config:
                                    api_config_source:
                                      api_type: DELTA_GRPC
                                      grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                                      set_node_on_first_message_only: true
                                      transport_api_version: V3
                                    initial_fetch_timeout: 0s
                                    resource_api_version: V3
                              default_expires_in: 3600s
                              end_session_endpoint: https://id.example.com/end
                              forward_bearer_token: true
                              redirect_path_matcher: {path: {exact: /callback}}
                              redirect_uri: "%REQ(x-forwarded-proto)%://%REQ(:authority)%/callback"
                              retry_policy:
                                $defaults: never-sent
                                num_retries: 5
                                retry_back_off: {base_interval: 0.001s, max_interval: 5s}
                              signout_path: {path: {exact: /logout}}
                              token_endpoint:
                                cluster: id.example.com:443 (url HHQXMJRXZIrvXhRT2xos)
                                timeout: 5s
                                uri: https://id.example.com/token
          input:
            name: FilterStateInput
            typed_config: {"@type": /envoy.extensions.matching.common_inputs.network.v3.FilterStateInput, key: steerway.oidc}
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
  Cluster id.example.com:443 (url HHQXMJRXZIrvXhRT2xos):
    alt_stat_name: id_example_com_443
    connect_timeout: 3s
    dns_lookup_family: V4_PREFERRED
    load_assignment:
      cluster_name: id.example.com:443 (url HHQXMJRXZIrvXhRT2xos)
      endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: id.example.com, port_value: 443}}}}]}]
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: id.example.com}, san_type: DNS}]}
            validation_context_sds_secret_config:
              name: id.example.com:443 (url HHQXMJRXZIrvXhRT2xos)/ca
              sds_config:
                api_config_source:
                  api_type: DELTA_GRPC
                  grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                  set_node_on_first_message_only: true
                  transport_api_version: V3
                initial_fetch_timeout: 0s
                resource_api_version: V3
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: id.example.com
    type: STRICT_DNS
    wait_for_warm_on_init: false
  Cluster login:
    $defaults: cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: login
    eds_cluster_config:
      eds_config:
        api_config_source:
          api_type: DELTA_GRPC
          grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
          set_node_on_first_message_only: true
          transport_api_version: V3
        initial_fetch_timeout: 0s
        resource_api_version: V3
    type: EDS
  Cluster oidc dWVdpuSOjIX1x98iWAtr (secrets):
    alt_stat_name: steerway_secrets
    typed_extension_protocol_options:
      envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
        "@type": /envoy.extensions.upstreams.http.v3.HttpProtocolOptions
        explicit_http_config: {http2_protocol_options: {}}
        http_filters:
          - name: oidc dWVdpuSOjIX1x98iWAtr client secret
            typed_config:
              "@type": /envoy.extensions.filters.http.credential_injector.v3.CredentialInjector
              credential:
                name: envoy.http.injected_credentials.generic
                typed_config:
                  "@type": /envoy.extensions.http.injected_credentials.generic.v3.Generic
                  credential:
                    name: oidc dWVdpuSOjIX1x98iWAtr client secret
                    sds_config:
                      api_config_source:
                        api_type: DELTA_GRPC
                        grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                        set_node_on_first_message_only: true
                        transport_api_version: V3
                      initial_fetch_timeout: 0s
                      resource_api_version: V3
          - name: oidc dWVdpuSOjIX1x98iWAtr cookie key
            typed_config:
              "@type": /envoy.extensions.filters.http.credential_injector.v3.CredentialInjector
              credential:
                name: envoy.http.injected_credentials.generic
                typed_config:
                  "@type": /envoy.extensions.http.injected_credentials.generic.v3.Generic
                  credential:
                    name: oidc dWVdpuSOjIX1x98iWAtr cookie key
                    sds_config:
                      api_config_source:
                        api_type: DELTA_GRPC
                        grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                        set_node_on_first_message_only: true
                        transport_api_version: V3
                      initial_fetch_timeout: 0s
                      resource_api_version: V3
          - name: envoy.filters.http.upstream_codec
            typed_config: {"@type": /envoy.extensions.filters.http.upstream_codec.v3.UpstreamCodec}
  Cluster rules:
    $defaults: cluster service buffer no-limits plaintext least-request panic outliers to-http2
    alt_stat_name: rules
    eds_cluster_config:
      eds_config:
        api_config_source:
          api_type: DELTA_GRPC
          grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
          set_node_on_first_message_only: true
          transport_api_version: V3
        initial_fetch_timeout: 0s
        resource_api_version: V3
    type: EDS
  Cluster web:
    $defaults: cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web
    eds_cluster_config:
      eds_config:
        api_config_source:
          api_type: DELTA_GRPC
          grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
          set_node_on_first_message_only: true
          transport_api_version: V3
        initial_fetch_timeout: 0s
        resource_api_version: V3
    type: EDS
"Envoy edge, without keys":
  TypedExtensionConfig steerway.basic_auth:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        matcher_tree:
          exact_match_map:
            map:
              5G_fCkpDRwlSAsLYzqUU:
                action:
                  name: ExecuteFilterAction
                  typed_config:
                    "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                    typed_config:
                      name: Lua
                      typed_config:
                        "@type": /envoy.extensions.filters.http.lua.v3.Lua
                        default_source_code:
                          inline_string: "function envoy_on_request(handle) handle:respond({[\":status\"] = \"503\"}, \"this route's credentials have not reached Envoy: its user is not in --allow-user, or it runs from a cache without keys\\010\") end"
              ZS5CSec1jcOosuytr2hi:
                action:
                  name: ExecuteFilterAction
                  typed_config:
                    "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                    typed_config:
                      name: Lua
                      typed_config:
                        "@type": /envoy.extensions.filters.http.lua.v3.Lua
                        default_source_code:
                          inline_string: "function envoy_on_request(handle) handle:respond({[\":status\"] = \"503\"}, \"this route's credentials have not reached Envoy: its user is not in --allow-user, or it runs from a cache without keys\\010\") end"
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
  TypedExtensionConfig steerway.oidc:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        matcher_tree:
          exact_match_map:
            map:
              7iIfhl9-HJLM9v_9N_N3:
                action:
                  name: ExecuteFilterAction
                  typed_config:
                    "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                    typed_config:
                      name: Lua
                      typed_config:
                        "@type": /envoy.extensions.filters.http.lua.v3.Lua
                        default_source_code:
                          inline_string: "function envoy_on_request(handle) handle:respond({[\":status\"] = \"503\"}, \"this route's login is not available: the OpenID provider's discovery document has not been fetched; `steerway status` says why\\010\") end"
              ECVUkd5Y0aBa5l_Cl3Kl:
                action:
                  name: ExecuteFilterAction
                  typed_config:
                    "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                    typed_config:
                      name: Lua
                      typed_config:
                        "@type": /envoy.extensions.filters.http.lua.v3.Lua
                        default_source_code:
                          inline_string: "function envoy_on_request(handle) handle:respond({[\":status\"] = \"503\"}, \"this route's credentials have not reached Envoy: its user is not in --allow-user, or it runs from a cache without keys\\010\") end"
          input:
            name: FilterStateInput
            typed_config: {"@type": /envoy.extensions.matching.common_inputs.network.v3.FilterStateInput, key: steerway.oidc}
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
  Cluster oidc dWVdpuSOjIX1x98iWAtr (secrets): (absent)
  Secret oidc dWVdpuSOjIX1x98iWAtr client secret: (absent)
  Secret oidc dWVdpuSOjIX1x98iWAtr cookie key: (absent)
gRPC:
  Listener login: {$defaults: api-listener}
  Listener rules: {$defaults: api-listener}
  Listener web: {$defaults: api-listener}
  RouteConfiguration login: {$defaults: to-itself}
  RouteConfiguration rules: {$defaults: to-itself}
  RouteConfiguration web: {$defaults: to-itself}
  Cluster login: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster rules: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment login:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 4180}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment rules:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.3, port_value: 9000}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment web:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
