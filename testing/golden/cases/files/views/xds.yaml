Envoy edge:
  Listener edge/0.0.0.0:443:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 443}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              forward_client_cert_details: SANITIZE_SET
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:443}
              set_current_client_cert_details: {dns: true, subject: true, uri: true}
              stat_prefix: edge_0_0_0_0_443
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              combined_validation_context:
                default_validation_context: {}
                validation_context_sds_secret_config: {name: edge/0.0.0.0:443/(clients), sds_config: {$defaults: ads}}
              tls_certificate_sds_secret_configs: [{name: edge/0.0.0.0:443, sds_config: {$defaults: ads}}]
            require_client_certificate: true
        transport_socket_connect_timeout: 10s
  Listener edge/0.0.0.0:5432:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 5432}}
    filter_chains: [{filters: [{$defaults: ecds, name: edge/0.0.0.0:5432}]}]
  RouteConfiguration edge/0.0.0.0:443:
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
  TypedExtensionConfig edge/0.0.0.0:5432:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: web, stat_prefix: edge_0_0_0_0_5432}
  Cluster raw-cluster-with-a-key:
    transport_socket:
      name: tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context: {tls_certificates: [{private_key: {inline_string: test}}]}
  Cluster web:
    $defaults: cluster service buffer no-limits least-request panic to-http1
    alt_stat_name: web
    connect_timeout: 1.800s
    eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 10s, resource_api_version: V3}}
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 100
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: web.example.com}, san_type: DNS}]}
            validation_context_sds_secret_config: {name: web/ca, sds_config: {$defaults: ads}}
          tls_certificate_sds_secret_configs: [{name: web/identity, sds_config: {$defaults: ads}}]
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: web.example.com
    type: EDS
  Secret edge/0.0.0.0:443:
    tls_certificate:
      certificate_chain: {inline_string: (PEM shop.crt bb682a13)}
      private_key: {inline_string: (PEM shop.key fc5d7e62)}
  Secret edge/0.0.0.0:443/(clients): {validation_context: {trusted_ca: {inline_string: (PEM other-ca.crt 948fe384)}}}
  Secret raw-key: {generic_secret: {secret: {inline_string: test}}}
  Secret web/ca: {validation_context: {trusted_ca: {inline_string: (PEM ca.crt a62628b4)}}}
  Secret web/identity:
    tls_certificate:
      certificate_chain: {inline_string: (PEM client.crt f046dfdf)}
      private_key: {inline_string: (PEM client.key 71448128)}
  identities: [spiffe://example.com/edge, edge.example.com]
"Envoy edge, 1.40 with an agent":
  Listener edge/0.0.0.0:443:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 443}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters
              forward_client_cert_details: SANITIZE_SET
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:443}
              rds: {config_source: {ads: {}, initial_fetch_timeout: 0s}, route_config_name: edge/0.0.0.0:443/vhds}
              set_current_client_cert_details: {dns: true, subject: true, uri: true}
              stat_prefix: edge_0_0_0_0_443
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              combined_validation_context:
                default_validation_context: {}
                validation_context_sds_secret_config: {name: edge/0.0.0.0:443/(clients), sds_config: {$defaults: ads}}
              tls_certificate_sds_secret_configs: [{name: edge/0.0.0.0:443, sds_config: {$defaults: ads}}]
            require_client_certificate: true
        transport_socket_connect_timeout: 10s
  RouteConfiguration edge/0.0.0.0:443/vhds:
    $defaults: route-table
    max_direct_response_body_size_bytes: 262144
    typed_per_filter_config:
      steerway.attempt:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 509d9b53)}
      steerway.request:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 4e9d035a)}
    vhds: {config_source: {$defaults: ads}}
"Envoy edge, per-type SotW":
  Listener edge/0.0.0.0:443:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 443}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log
              forward_client_cert_details: SANITIZE_SET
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
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:443}
              rds:
                config_source:
                  api_config_source:
                    api_type: GRPC
                    grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                    set_node_on_first_message_only: true
                    transport_api_version: V3
                  initial_fetch_timeout: 0s
                route_config_name: edge/0.0.0.0:443
              set_current_client_cert_details: {dns: true, subject: true, uri: true}
              stat_prefix: edge_0_0_0_0_443
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              combined_validation_context:
                default_validation_context: {}
                validation_context_sds_secret_config:
                  name: edge/0.0.0.0:443/(clients)
                  sds_config:
                    api_config_source:
                      api_type: GRPC
                      grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                      set_node_on_first_message_only: true
                      transport_api_version: V3
                    initial_fetch_timeout: 0s
                    resource_api_version: V3
              tls_certificate_sds_secret_configs:
                - name: edge/0.0.0.0:443
                  sds_config:
                    api_config_source:
                      api_type: GRPC
                      grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                      set_node_on_first_message_only: true
                      transport_api_version: V3
                    initial_fetch_timeout: 0s
                    resource_api_version: V3
            require_client_certificate: true
        transport_socket_connect_timeout: 10s
  Listener edge/0.0.0.0:5432:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 5432}}
    filter_chains:
      - filters:
          - name: edge/0.0.0.0:5432
            config_discovery:
              config_source:
                api_config_source:
                  api_type: GRPC
                  grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                  set_node_on_first_message_only: true
                  transport_api_version: V3
                initial_fetch_timeout: 0s
                resource_api_version: V3
              type_urls: [/envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy]
  Cluster web:
    $defaults: cluster service buffer no-limits least-request panic to-http1
    alt_stat_name: web
    connect_timeout: 1.800s
    eds_cluster_config:
      eds_config:
        api_config_source:
          api_type: GRPC
          grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
          set_node_on_first_message_only: true
          transport_api_version: V3
        initial_fetch_timeout: 0s
        resource_api_version: V3
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 100
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: web.example.com}, san_type: DNS}]}
            validation_context_sds_secret_config:
              name: web/ca
              sds_config:
                api_config_source:
                  api_type: GRPC
                  grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                  set_node_on_first_message_only: true
                  transport_api_version: V3
                initial_fetch_timeout: 0s
                resource_api_version: V3
          tls_certificate_sds_secret_configs:
            - name: web/identity
              sds_config:
                api_config_source:
                  api_type: GRPC
                  grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                  set_node_on_first_message_only: true
                  transport_api_version: V3
                initial_fetch_timeout: 0s
                resource_api_version: V3
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: web.example.com
    type: EDS
"Envoy edge, per-type delta":
  Listener edge/0.0.0.0:443:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 443}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log
              forward_client_cert_details: SANITIZE_SET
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
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:443}
              rds:
                config_source:
                  api_config_source:
                    api_type: DELTA_GRPC
                    grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                    set_node_on_first_message_only: true
                    transport_api_version: V3
                  initial_fetch_timeout: 0s
                route_config_name: edge/0.0.0.0:443
              set_current_client_cert_details: {dns: true, subject: true, uri: true}
              stat_prefix: edge_0_0_0_0_443
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              combined_validation_context:
                default_validation_context: {}
                validation_context_sds_secret_config:
                  name: edge/0.0.0.0:443/(clients)
                  sds_config:
                    api_config_source:
                      api_type: DELTA_GRPC
                      grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                      set_node_on_first_message_only: true
                      transport_api_version: V3
                    initial_fetch_timeout: 0s
                    resource_api_version: V3
              tls_certificate_sds_secret_configs:
                - name: edge/0.0.0.0:443
                  sds_config:
                    api_config_source:
                      api_type: DELTA_GRPC
                      grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                      set_node_on_first_message_only: true
                      transport_api_version: V3
                    initial_fetch_timeout: 0s
                    resource_api_version: V3
            require_client_certificate: true
        transport_socket_connect_timeout: 10s
  Listener edge/0.0.0.0:5432:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 5432}}
    filter_chains:
      - filters:
          - name: edge/0.0.0.0:5432
            config_discovery:
              config_source:
                api_config_source:
                  api_type: DELTA_GRPC
                  grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                  set_node_on_first_message_only: true
                  transport_api_version: V3
                initial_fetch_timeout: 0s
                resource_api_version: V3
              type_urls: [/envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy]
  Cluster web:
    $defaults: cluster service buffer no-limits least-request panic to-http1
    alt_stat_name: web
    connect_timeout: 1.800s
    eds_cluster_config:
      eds_config:
        api_config_source:
          api_type: DELTA_GRPC
          grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
          set_node_on_first_message_only: true
          transport_api_version: V3
        initial_fetch_timeout: 0s
        resource_api_version: V3
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 100
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: web.example.com}, san_type: DNS}]}
            validation_context_sds_secret_config:
              name: web/ca
              sds_config:
                api_config_source:
                  api_type: DELTA_GRPC
                  grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                  set_node_on_first_message_only: true
                  transport_api_version: V3
                initial_fetch_timeout: 0s
                resource_api_version: V3
          tls_certificate_sds_secret_configs:
            - name: web/identity
              sds_config:
                api_config_source:
                  api_type: DELTA_GRPC
                  grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                  set_node_on_first_message_only: true
                  transport_api_version: V3
                initial_fetch_timeout: 0s
                resource_api_version: V3
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: web.example.com
    type: EDS
"Envoy edge, without keys":
  Secret edge/0.0.0.0:443:
    tls_certificate:
      certificate_chain: {filename: "Steerway withholds this key, since the client's user is not in --allow-user"}
  Secret raw-key:
    tls_certificate:
      certificate_chain: {filename: "Steerway withholds this key, since the client's user is not in --allow-user"}
  Secret web/identity:
    tls_certificate:
      certificate_chain: {filename: "Steerway withholds this key, since the client's user is not in --allow-user"}
  Cluster raw-cluster-with-a-key: (absent)
gRPC:
  Listener web: {$defaults: api-listener}
  RouteConfiguration web: {$defaults: to-itself}
  Cluster web:
    $defaults: eds grpc-limit reports-load round-robin
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          tls_certificate_provider_instance: {instance_name: default}
          validation_context:
            ca_certificate_provider_instance: {instance_name: default}
            match_subject_alt_names: [{exact: web.example.com}]
        sni: web.example.com
  ClusterLoadAssignment web:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 443}}}}]
        load_balancing_weight: 1
        locality: {}
