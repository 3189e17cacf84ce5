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
              tls_certificate_sds_secret_configs:
                - {name: default/edge/0.0.0.0:443/default/shop, sds_config: {$defaults: ads}}
                - {name: default/edge/0.0.0.0:443/default/rsa, sds_config: {$defaults: ads}}
        transport_socket_connect_timeout: 10s
      - filter_chain_match: {server_names: [blog.example.org]}
        filters: [{$defaults: ecds, name: default/edge/0.0.0.0:443/blog.example.org}]
      - filter_chain_match: {server_names: ["*.example.com"]}
        filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:443}
              rds:
                config_source: {ads: {}, initial_fetch_timeout: 0s}
                route_config_name: "default/edge/0.0.0.0:443/*.example.com"
              stat_prefix: default_edge_0_0_0_0_443
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              tls_certificate_sds_secret_configs:
                - {name: default/edge/0.0.0.0:443/default/wildcard, sds_config: {$defaults: ads}}
        transport_socket_connect_timeout: 10s
  "RouteConfiguration default/edge/0.0.0.0:443/*.example.com":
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
          - name: respond/421
            match: {prefix: /}
            direct_response: {status: 421}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
      - $defaults: virtual-host
        name: "*.example.com"
        domains: ["*.example.com"]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: httproute/default/web/rule/0
            match: {path_separated_prefix: /a}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
      - $defaults: virtual-host
        name: blog.example.org
        domains: [blog.example.org]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: respond/421
            match: {prefix: /}
            direct_response: {status: 421}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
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
          - name: httproute/default/web/rule/0
            match: {path_separated_prefix: /a}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
      - $defaults: virtual-host
        name: blog.example.org
        domains: [blog.example.org]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: respond/421
            match: {prefix: /}
            direct_response: {status: 421}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
      - $defaults: virtual-host
        name: "*.example.com"
        domains: ["*.example.com"]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: respond/421
            match: {prefix: /}
            direct_response: {status: 421}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
  TypedExtensionConfig default/edge/0.0.0.0:443/blog.example.org:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: (no backend), stat_prefix: default_edge_0_0_0_0_443}
  Cluster web.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_80
  Secret default/edge/0.0.0.0:443/default/rsa:
    tls_certificate:
      certificate_chain: {inline_string: (PEM rsa.crt ac4a212b)}
      private_key: {inline_string: (PEM rsa.key d53d2baf)}
  Secret default/edge/0.0.0.0:443/default/shop:
    tls_certificate:
      certificate_chain: {inline_string: (PEM shop.crt bb682a13)}
      private_key: {inline_string: (PEM shop.key fc5d7e62)}
  Secret default/edge/0.0.0.0:443/default/wildcard:
    tls_certificate:
      certificate_chain: {inline_string: (PEM wildcard.crt a4bf5029)}
      private_key: {inline_string: (PEM wildcard.key f1f7c138)}
  identities: [steerway://gateway/default/edge/uid-edge]
gRPC:
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:80: {}
--- # step 2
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
              tls_certificate_sds_secret_configs:
                - {name: default/edge/0.0.0.0:443/default/shop, sds_config: {$defaults: ads}}
                - {name: default/edge/0.0.0.0:443/default/rsa, sds_config: {$defaults: ads}}
        transport_socket_connect_timeout: 10s
      - filter_chain_match: {server_names: [blog.example.org]}
        filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:443}
              rds:
                config_source: {ads: {}, initial_fetch_timeout: 0s}
                route_config_name: default/edge/0.0.0.0:443/blog.example.org
              stat_prefix: default_edge_0_0_0_0_443
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              tls_certificate_sds_secret_configs: [{name: default/edge/0.0.0.0:443/default/blog, sds_config: {$defaults: ads}}]
        transport_socket_connect_timeout: 10s
      - filter_chain_match: {server_names: ["*.example.com"]}
        filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:443}
              rds:
                config_source: {ads: {}, initial_fetch_timeout: 0s}
                route_config_name: "default/edge/0.0.0.0:443/*.example.com"
              stat_prefix: default_edge_0_0_0_0_443
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              tls_certificate_sds_secret_configs:
                - {name: default/edge/0.0.0.0:443/default/wildcard, sds_config: {$defaults: ads}}
        transport_socket_connect_timeout: 10s
  RouteConfiguration default/edge/0.0.0.0:443/blog.example.org:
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
        name: blog.example.org
        domains: [blog.example.org]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: httproute/default/web/rule/0
            match: {path_separated_prefix: /a}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
      - $defaults: virtual-host
        name: shop.example.com
        domains: [shop.example.com]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: respond/421
            match: {prefix: /}
            direct_response: {status: 421}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
      - $defaults: virtual-host
        name: "*.example.com"
        domains: ["*.example.com"]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: respond/421
            match: {prefix: /}
            direct_response: {status: 421}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
  Secret default/edge/0.0.0.0:443/default/blog:
    tls_certificate:
      certificate_chain: {inline_string: (PEM blog.crt e20816a6)}
      private_key: {inline_string: (PEM blog.key c73fc10d)}
  TypedExtensionConfig default/edge/0.0.0.0:443/blog.example.org: (removed)
