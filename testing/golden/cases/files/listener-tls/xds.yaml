Envoy edge:
  Listener edge/0.0.0.0:443:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 443}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:443}
              stat_prefix: edge_0_0_0_0_443
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              tls_certificate_sds_secret_configs: [{name: edge/0.0.0.0:443, sds_config: {$defaults: ads}}]
        transport_socket_connect_timeout: 10s
  Listener edge/0.0.0.0:444:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 444}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              forward_client_cert_details: SANITIZE_SET
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:444}
              set_current_client_cert_details: {dns: true, subject: true, uri: true}
              stat_prefix: edge_0_0_0_0_444
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              combined_validation_context:
                default_validation_context: {}
                validation_context_sds_secret_config: {name: edge/0.0.0.0:444/(clients), sds_config: {$defaults: ads}}
              tls_certificate_sds_secret_configs: [{name: edge/0.0.0.0:444, sds_config: {$defaults: ads}}]
            require_client_certificate: true
        transport_socket_connect_timeout: 10s
  Listener edge/0.0.0.0:445:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 445}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:445}
              stat_prefix: edge_0_0_0_0_445
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              tls_certificate_sds_secret_configs: [{name: edge/0.0.0.0:445, sds_config: {$defaults: ads}}]
        transport_socket_connect_timeout: 10s
  Listener edge/0.0.0.0:446:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 446}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:446}
              stat_prefix: edge_0_0_0_0_446
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              tls_certificate_sds_secret_configs: [{name: edge/0.0.0.0:446, sds_config: {$defaults: ads}}]
        transport_socket_connect_timeout: 10s
  RouteConfiguration edge/0.0.0.0:443:
    $defaults: route-table
    typed_per_filter_config:
      steerway.attempt:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 509d9b53)}
      steerway.request:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 4e9d035a)}
    virtual_hosts: [{$defaults: virtual-host, name: "*", domains: ["*"]}]
  RouteConfiguration edge/0.0.0.0:444:
    $defaults: route-table
    typed_per_filter_config:
      steerway.attempt:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 509d9b53)}
      steerway.request:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 4e9d035a)}
    virtual_hosts: [{$defaults: virtual-host, name: "*", domains: ["*"]}]
  RouteConfiguration edge/0.0.0.0:445:
    $defaults: route-table
    typed_per_filter_config:
      steerway.attempt:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 509d9b53)}
      steerway.request:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 4e9d035a)}
    virtual_hosts: [{$defaults: virtual-host, name: "*", domains: ["*"]}]
  RouteConfiguration edge/0.0.0.0:446:
    $defaults: route-table
    typed_per_filter_config:
      steerway.attempt:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 509d9b53)}
      steerway.request:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 4e9d035a)}
    virtual_hosts: [{$defaults: virtual-host, name: "*", domains: ["*"]}]
  Secret edge/0.0.0.0:443:
    tls_certificate:
      certificate_chain: {inline_string: (PEM blog.crt e20816a6)}
      private_key: {inline_string: (PEM blog.key c73fc10d)}
  Secret edge/0.0.0.0:444:
    tls_certificate:
      certificate_chain: {inline_string: (PEM rsa.crt ac4a212b)}
      private_key: {inline_string: (PEM rsa.key d53d2baf)}
  Secret edge/0.0.0.0:444/(clients): {validation_context: {trusted_ca: {inline_string: (PEM other-ca.crt 948fe384)}}}
  Secret edge/0.0.0.0:445:
    tls_certificate:
      certificate_chain: {inline_string: (PEM shop.crt ca.crt 3db97911)}
      private_key: {inline_string: (PEM shop.key fc5d7e62)}
  Secret edge/0.0.0.0:446:
    tls_certificate:
      certificate_chain: {inline_string: (PEM expired.crt 588c07d0)}
      private_key: {inline_string: (PEM shop.key fc5d7e62)}
