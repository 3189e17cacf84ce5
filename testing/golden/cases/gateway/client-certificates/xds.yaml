Envoy default/edge:
  Listener default/edge/0.0.0.0:1:
    $defaults: listener tls-inspector
    address: {socket_address: {address: 0.0.0.0, port_value: 1}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters
              forward_client_cert_details: SANITIZE_SET
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:1}
              rds: {config_source: {ads: {}, initial_fetch_timeout: 0s}, route_config_name: "default/edge/0.0.0.0:1/*"}
              set_current_client_cert_details: {dns: true, subject: true, uri: true}
              stat_prefix: default_edge_0_0_0_0_1
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              combined_validation_context:
                default_validation_context: {}
                validation_context_sds_secret_config: {name: default/edge/0.0.0.0:1/(clients), sds_config: {$defaults: ads}}
              tls_certificate_sds_secret_configs: [{name: default/edge/0.0.0.0:1/default/tls, sds_config: {$defaults: ads}}]
            require_client_certificate: true
        transport_socket_connect_timeout: 10s
  Listener default/edge/0.0.0.0:2:
    $defaults: listener tls-inspector
    address: {socket_address: {address: 0.0.0.0, port_value: 2}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:2}
              rds: {config_source: {ads: {}, initial_fetch_timeout: 0s}, route_config_name: "default/edge/0.0.0.0:2/*"}
              stat_prefix: default_edge_0_0_0_0_2
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              combined_validation_context:
                default_validation_context: {trust_chain_verification: ACCEPT_UNTRUSTED}
                validation_context_sds_secret_config: {name: default/edge/0.0.0.0:2/(clients), sds_config: {$defaults: ads}}
              tls_certificate_sds_secret_configs: [{name: default/edge/0.0.0.0:2/default/tls, sds_config: {$defaults: ads}}]
            require_client_certificate: false
        transport_socket_connect_timeout: 10s
  Listener default/edge/0.0.0.0:3:
    $defaults: listener tls-inspector
    address: {socket_address: {address: 0.0.0.0, port_value: 3}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:3}
              rds: {config_source: {ads: {}, initial_fetch_timeout: 0s}, route_config_name: "default/edge/0.0.0.0:3/*"}
              stat_prefix: default_edge_0_0_0_0_3
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              tls_certificate_sds_secret_configs: [{name: default/edge/0.0.0.0:3/default/tls, sds_config: {$defaults: ads}}]
        transport_socket_connect_timeout: 10s
  Listener default/edge/0.0.0.0:4:
    $defaults: listener tls-inspector
    address: {socket_address: {address: 0.0.0.0, port_value: 4}}
    filter_chains: [{filters: [{$defaults: ecds, name: default/edge/0.0.0.0:4}]}]
  Listener default/edge/0.0.0.0:5:
    $defaults: listener tls-inspector
    address: {socket_address: {address: 0.0.0.0, port_value: 5}}
    filter_chains: [{filters: [{$defaults: ecds, name: default/edge/0.0.0.0:5}]}]
  Listener default/edge/0.0.0.0:6:
    $defaults: listener tls-inspector
    address: {socket_address: {address: 0.0.0.0, port_value: 6}}
    filter_chains: [{filters: [{$defaults: ecds, name: default/edge/0.0.0.0:6}]}]
  Listener default/edge/0.0.0.0:7:
    $defaults: listener tls-inspector
    address: {socket_address: {address: 0.0.0.0, port_value: 7}}
    filter_chains: [{filters: [{$defaults: ecds, name: default/edge/0.0.0.0:7}]}]
  "RouteConfiguration default/edge/0.0.0.0:1/*":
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
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
  "RouteConfiguration default/edge/0.0.0.0:2/*":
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
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
  "RouteConfiguration default/edge/0.0.0.0:3/*":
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
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
  TypedExtensionConfig default/edge/0.0.0.0:4:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: (no backend), stat_prefix: default_edge_0_0_0_0_4}
  TypedExtensionConfig default/edge/0.0.0.0:5:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: (no backend), stat_prefix: default_edge_0_0_0_0_5}
  TypedExtensionConfig default/edge/0.0.0.0:6:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: (no backend), stat_prefix: default_edge_0_0_0_0_6}
  TypedExtensionConfig default/edge/0.0.0.0:7:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: (no backend), stat_prefix: default_edge_0_0_0_0_7}
  Secret default/edge/0.0.0.0:1/(clients): {validation_context: {trusted_ca: {inline_string: (PEM ca.crt other-ca.crt 2261e586)}}}
  Secret default/edge/0.0.0.0:1/default/tls:
    tls_certificate:
      certificate_chain: {inline_string: (PEM shop.crt bb682a13)}
      private_key: {inline_string: (PEM shop.key fc5d7e62)}
  Secret default/edge/0.0.0.0:2/(clients): {validation_context: {trusted_ca: {inline_string: (PEM ca.crt a62628b4)}}}
  Secret default/edge/0.0.0.0:2/default/tls:
    tls_certificate:
      certificate_chain: {inline_string: (PEM shop.crt bb682a13)}
      private_key: {inline_string: (PEM shop.key fc5d7e62)}
  Secret default/edge/0.0.0.0:3/default/tls:
    tls_certificate:
      certificate_chain: {inline_string: (PEM shop.crt bb682a13)}
      private_key: {inline_string: (PEM shop.key fc5d7e62)}
  identities: [steerway://gateway/default/edge/uid-edge]
--- # step 2
Envoy default/edge:
  Secret default/edge/0.0.0.0:1/(clients):
    validation_context: {trusted_ca: {inline_string: (PEM ca.crt system-ca.crt f547d7cd)}}
