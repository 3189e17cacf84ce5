Envoy default/edge:
  Listener default/edge/0.0.0.0:443:
    $defaults: listener tls-inspector
    address: {socket_address: {address: 0.0.0.0, port_value: 443}}
    filter_chains:
      - filter_chain_match: {server_names: [shop.example.com]}
        filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:443}
              rds:
                config_source: {ads: {}, initial_fetch_timeout: 0s}
                route_config_name: default/edge/0.0.0.0:443/shop.example.com
              stat_prefix: default_edge_0_0_0_0_443
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              tls_certificate_sds_secret_configs: [{name: default/edge/0.0.0.0:443/default/tls, sds_config: {$defaults: ads}}]
        transport_socket_connect_timeout: 10s
      - filter_chain_match: {server_names: [db.example.com]}
        filters: [{$defaults: ecds, name: default/edge/0.0.0.0:443/db.example.com}]
  Listener default/edge/0.0.0.0:80:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 80}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:80}
              stat_prefix: default_edge_0_0_0_0_80
  RouteConfiguration default/edge/0.0.0.0:443/shop.example.com:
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
        name: shop.example.com
        domains: [shop.example.com]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
      - $defaults: virtual-host
        name: db.example.com
        domains: [db.example.com]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: respond/421
            match: {prefix: /}
            direct_response: {status: 421}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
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
        name: blog.example.com
        domains: [blog.example.com]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
  TypedExtensionConfig default/edge/0.0.0.0:443/db.example.com:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: (no backend), stat_prefix: default_edge_0_0_0_0_443}
  Secret default/edge/0.0.0.0:443/default/tls:
    tls_certificate:
      certificate_chain: {inline_string: (PEM shop.crt bb682a13)}
      private_key: {inline_string: (PEM shop.key fc5d7e62)}
  identities: [steerway://gateway/default/edge/uid-edge]
