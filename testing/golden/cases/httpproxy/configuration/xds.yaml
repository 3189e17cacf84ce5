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
              common_http_protocol_options: {idle_timeout: 60s, max_headers_count: 1000}
              delayed_close_timeout: 0s
              http2_protocol_options: {$defaults: http2-windows}
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:8080}
              merge_slashes: true
              normalize_path: true
              path_with_escaped_slashes_action: KEEP_UNCHANGED
              preserve_external_request_id: true
              request_headers_timeout: 10s
              stat_prefix: ingress_0_0_0_0_8080
              stream_idle_timeout: 300s
              strip_trailing_host_dot: true
              upgrade_configs: [{upgrade_type: websocket}]
              use_remote_address: true
              xff_num_trusted_hops: 1
  Listener ingress/0.0.0.0:8443:
    $defaults: listener tls-inspector
    address: {socket_address: {address: 0.0.0.0, port_value: 8443}}
    filter_chains:
      - filter_chain_match: {server_names: [old.example.com]}
        filters:
          - name: steerway.filter_chain
            typed_config:
              "@type": /envoy.extensions.filters.network.set_filter_state.v3.Config
              on_new_connection:
                - factory_key: envoy.string
                  format_string: {text_format_source: {inline_string: old.example.com}}
                  object_key: steerway.filter_chain
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: http-log http-filters rds
              "@type": /envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
              common_http_protocol_options: {idle_timeout: 60s, max_headers_count: 1000}
              delayed_close_timeout: 0s
              http2_protocol_options: {$defaults: http2-windows}
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:8443}
              merge_slashes: true
              normalize_path: true
              path_with_escaped_slashes_action: KEEP_UNCHANGED
              preserve_external_request_id: true
              request_headers_timeout: 10s
              stat_prefix: ingress_0_0_0_0_8443
              stream_idle_timeout: 300s
              strip_trailing_host_dot: true
              upgrade_configs: [{upgrade_type: websocket}]
              use_remote_address: true
              xff_num_trusted_hops: 1
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              tls_certificate_sds_secret_configs: [{name: ingress/0.0.0.0:8443/default/shop, sds_config: {$defaults: ads}}]
              tls_params: {tls_minimum_protocol_version: TLSv1_3}
        transport_socket_connect_timeout: 10s
      - filter_chain_match: {server_names: [shop.example.com]}
        filters:
          - name: steerway.filter_chain
            typed_config:
              "@type": /envoy.extensions.filters.network.set_filter_state.v3.Config
              on_new_connection:
                - factory_key: envoy.string
                  format_string: {text_format_source: {inline_string: shop.example.com (client certificates)}}
                  object_key: steerway.filter_chain
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: http-log http-filters rds
              "@type": /envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
              common_http_protocol_options: {idle_timeout: 60s, max_headers_count: 1000}
              delayed_close_timeout: 0s
              forward_client_cert_details: SANITIZE_SET
              http2_protocol_options: {$defaults: http2-windows}
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:8443}
              merge_slashes: true
              normalize_path: true
              path_with_escaped_slashes_action: KEEP_UNCHANGED
              preserve_external_request_id: true
              request_headers_timeout: 10s
              set_current_client_cert_details: {cert: true}
              stat_prefix: ingress_0_0_0_0_8443
              stream_idle_timeout: 300s
              strip_trailing_host_dot: true
              upgrade_configs: [{upgrade_type: websocket}]
              use_remote_address: true
              xff_num_trusted_hops: 1
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              combined_validation_context:
                default_validation_context: {}
                validation_context_sds_secret_config:
                  name: ingress/0.0.0.0:8443/(clients)/default/shop default/shop leaf
                  sds_config: {$defaults: ads}
              tls_certificate_sds_secret_configs: [{name: ingress/0.0.0.0:8443/default/shop, sds_config: {$defaults: ads}}]
              tls_params: {tls_minimum_protocol_version: TLSv1_3}
            require_client_certificate: true
        transport_socket_connect_timeout: 10s
      - filters:
          - name: steerway.filter_chain
            typed_config:
              "@type": /envoy.extensions.filters.network.set_filter_state.v3.Config
              on_new_connection:
                - factory_key: envoy.string
                  format_string: {text_format_source: {inline_string: (fallback)}}
                  object_key: steerway.filter_chain
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: http-log http-filters rds
              "@type": /envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
              common_http_protocol_options: {idle_timeout: 60s, max_headers_count: 1000}
              delayed_close_timeout: 0s
              http2_protocol_options: {$defaults: http2-windows}
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:8443}
              merge_slashes: true
              normalize_path: true
              path_with_escaped_slashes_action: KEEP_UNCHANGED
              preserve_external_request_id: true
              request_headers_timeout: 10s
              stat_prefix: ingress_0_0_0_0_8443
              stream_idle_timeout: 300s
              strip_trailing_host_dot: true
              upgrade_configs: [{upgrade_type: websocket}]
              use_remote_address: true
              xff_num_trusted_hops: 1
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              tls_certificate_sds_secret_configs: [{name: ingress/0.0.0.0:8443/default/shop, sds_config: {$defaults: ads}}]
              tls_params: {tls_minimum_protocol_version: TLSv1_3}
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
        name: "*"
        domains: ["*"]
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: blog.example.com
        domains: [blog.example.com]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: ingress/default/blog
            match: {prefix: /}
            metadata: {filter_metadata: {steerway.request: {guards: true}}}
            response_headers_to_add: [{append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-frame-options, value: DENY}}]
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
            typed_per_filter_config:
              steerway.external_auth:
                "@type": /envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute
                check_settings: {context_extensions: {site: shop}}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: oHQ6mkB4I_4LVoPbcec2}}
                    object_key: steerway.external_auth
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: old.example.com
        domains: [old.example.com]
        routes:
          - name: httpproxy/default/fallback/route/0
            match: {prefix: /}
            metadata: {filter_metadata: {steerway.request: {drop_port: true, local: true}}}
            redirect: {scheme_redirect: https}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: shop.example.com
        domains: [shop.example.com]
        routes:
          - name: httpproxy/default/mutual/route/0
            match: {prefix: /}
            metadata: {filter_metadata: {steerway.request: {drop_port: true, local: true}}}
            redirect: {scheme_redirect: https}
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
        name: blog.example.com
        domains: [blog.example.com]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: ingress/default/blog
            match: {prefix: /}
            metadata: {filter_metadata: {steerway.request: {guards: true}}}
            response_headers_to_add: [{append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-frame-options, value: DENY}}]
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
            typed_per_filter_config:
              steerway.external_auth:
                "@type": /envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute
                check_settings: {context_extensions: {site: shop}}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: oHQ6mkB4I_4LVoPbcec2}}
                    object_key: steerway.external_auth
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: old.example.com
        domains: [old.example.com]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: httpproxy/default/fallback/route/0
            match:
              filter_state:
                - {key: steerway.filter_chain, string_match: {safe_regex: {regex: "old\\.example\\.com|\\(fallback\\)"}}}
              prefix: /
            route:
              $defaults: http-route
              weighted_clusters:
                clusters:
                  - name: web.default.svc.cluster.local:80 (settings e752cc87af4c7930)
                    response_headers_to_add:
                      - {append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-frame-options, value: DENY}}
                    weight: 1
            typed_per_filter_config:
              steerway.compressor: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: nAf4BsulPfPde5tUfBZU}}
                    object_key: steerway.compressor
          - name: respond/404
            match:
              filter_state:
                - {key: steerway.filter_chain, string_match: {safe_regex: {regex: "old\\.example\\.com|\\(fallback\\)"}}}
              prefix: /
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: respond/421
            match: {prefix: /}
            direct_response: {status: 421}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: shop.example.com
        domains: [shop.example.com]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: httpproxy/default/mutual/route/0
            match:
              filter_state: [{key: steerway.filter_chain, string_match: {exact: shop.example.com (client certificates)}}]
              prefix: /
            metadata: {filter_metadata: {steerway.request: {guards: true}}}
            route:
              $defaults: http-route
              rate_limits: [{actions: [{remote_address: {}}], stage: 1}]
              weighted_clusters:
                clusters:
                  - name: web.default.svc.cluster.local:80 (settings 53ead72583b55b17)
                    response_headers_to_add:
                      - {append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-frame-options, value: DENY}}
                    weight: 1
            typed_per_filter_config:
              steerway.compressor: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.descriptor_rate_limit: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.external_auth:
                "@type": /envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute
                check_settings: {context_extensions: {area: front, site: shop}}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: oHQ6mkB4I_4LVoPbcec2}}
                    object_key: steerway.external_auth
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: GrY7Zz13AxI-J8JXylWl}}
                    object_key: steerway.descriptor_rate_limit
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: nAf4BsulPfPde5tUfBZU}}
                    object_key: steerway.compressor
          - name: respond/404
            match:
              filter_state: [{key: steerway.filter_chain, string_match: {exact: shop.example.com (client certificates)}}]
              prefix: /
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: respond/421
            match: {prefix: /}
            direct_response: {status: 421}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: respond/421
            match: {filter_state: [{key: steerway.filter_chain, string_match: {safe_regex: {regex: "[^(].*"}}}], prefix: /}
            direct_response: {status: 421}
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
  TypedExtensionConfig steerway.descriptor_rate_limit:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        matcher_tree:
          exact_match_map:
            map:
              GrY7Zz13AxI-J8JXylWl:
                action:
                  name: ExecuteFilterAction
                  typed_config:
                    "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                    typed_config:
                      name: RateLimit
                      typed_config:
                        "@type": /envoy.extensions.filters.http.ratelimit.v3.RateLimit
                        domain: contour
                        failure_mode_deny: true
                        rate_limit_service:
                          grpc_service:
                            envoy_grpc:
                              authority: steerway
                              cluster_name: web.default.svc.cluster.local:80 (settings 083f4d96903b273c)
                        stage: 1
                        status_on_error: {code: ServiceUnavailable}
                        timeout: 2s
          input:
            name: FilterStateInput
            typed_config:
              "@type": /envoy.extensions.matching.common_inputs.network.v3.FilterStateInput
              key: steerway.descriptor_rate_limit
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
              oHQ6mkB4I_4LVoPbcec2:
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
                          envoy_grpc:
                            authority: steerway
                            cluster_name: web.default.svc.cluster.local:80 (settings 083f4d96903b273c)
                          retry_policy:
                            $defaults: never-sent
                            num_retries: 5
                            retry_back_off: {base_interval: 0.001s, max_interval: 5s}
                          timeout: 5s
                        include_peer_certificate: true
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
  Cluster web.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_80
  Cluster web.default.svc.cluster.local:80 (settings 083f4d96903b273c):
    $defaults: cluster buffer least-request panic outliers to-http2
    alt_stat_name: web_default_svc_cluster_local_80
    circuit_breakers:
      thresholds: [{max_connections: 4294967295, max_pending_requests: 4294967295, max_requests: 100, max_retries: 100}]
    connect_timeout: 3s
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: web.default.svc.cluster.local:80}
    metadata: {filter_metadata: {steerway: {service: web.default.svc.cluster.local:80}}}
    type: EDS
  Cluster web.default.svc.cluster.local:80 (settings 53ead72583b55b17):
    $defaults: cluster buffer least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_80
    circuit_breakers:
      thresholds: [{max_connections: 4294967295, max_pending_requests: 4294967295, max_requests: 100, max_retries: 100}]
    connect_timeout: 3s
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: web.default.svc.cluster.local:80}
    metadata: {filter_metadata: {steerway: {service: web.default.svc.cluster.local:80}}}
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          tls_certificate_sds_secret_configs:
            - {name: web.default.svc.cluster.local:80 (settings 53ead72583b55b17)/identity, sds_config: {$defaults: ads}}
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
    type: EDS
  Cluster web.default.svc.cluster.local:80 (settings e752cc87af4c7930):
    $defaults: cluster buffer least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_80
    circuit_breakers:
      thresholds: [{max_connections: 4294967295, max_pending_requests: 4294967295, max_requests: 100, max_retries: 100}]
    connect_timeout: 3s
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: web.default.svc.cluster.local:80}
    metadata: {filter_metadata: {steerway: {service: web.default.svc.cluster.local:80}}}
    type: EDS
  Secret ingress/0.0.0.0:8443/(clients)/default/shop default/shop leaf:
    validation_context:
      crl: {inline_string: (PEM ca.crl 90da6ccb)}
      only_verify_leaf_cert_crl: true
      trusted_ca: {inline_string: (PEM ca.crt a62628b4)}
  Secret ingress/0.0.0.0:8443/default/shop:
    tls_certificate:
      certificate_chain: {inline_string: (PEM shop.crt bb682a13)}
      private_key: {inline_string: (PEM shop.key fc5d7e62)}
  Secret web.default.svc.cluster.local:80 (settings 53ead72583b55b17)/identity:
    tls_certificate:
      certificate_chain: {inline_string: (PEM shop.crt bb682a13)}
      private_key: {inline_string: (PEM shop.key fc5d7e62)}
gRPC:
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:80: {}
