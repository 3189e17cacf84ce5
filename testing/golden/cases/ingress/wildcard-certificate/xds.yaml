Envoy ingress:
  Listener ingress/0.0.0.0:8080:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 8080}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:8080}
              stat_prefix: ingress_0_0_0_0_8080
  Listener ingress/0.0.0.0:8443:
    $defaults: listener tls-inspector
    address: {socket_address: {address: 0.0.0.0, port_value: 8443}}
    filter_chains:
      - filter_chain_match: {server_names: [blog.example.com]}
        filters: [{$defaults: ecds, name: ingress/0.0.0.0:8443/blog.example.com}]
      - filter_chain_match: {server_names: ["*.example.com"]}
        filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:8443}
              rds: {config_source: {ads: {}, initial_fetch_timeout: 0s}, route_config_name: ingress/0.0.0.0:8443/shop}
              stat_prefix: ingress_0_0_0_0_8443
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              tls_certificate_sds_secret_configs: [{name: ingress/0.0.0.0:8443/shop/wildcard, sds_config: {$defaults: ads}}]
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
        routes:
          - {name: ingress/blog/web, match: {prefix: /}, route: {$defaults: http-route, cluster: web.blog.svc.cluster.local:80}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: shop.example.com
        domains: [shop.example.com]
        routes:
          - {name: ingress/shop/web, match: {prefix: /}, route: {$defaults: http-route, cluster: web.shop.svc.cluster.local:80}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: "*.example.com"
        domains: ["*.example.com"]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: respond/404
            match: {headers: [{name: ":authority", string_match: {safe_regex: {regex: "[^.]+(\\.[^.]+){2}"}}}], prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 1.0, local: true}}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
  RouteConfiguration ingress/0.0.0.0:8443/shop:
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
          - name: respond/421
            match: {prefix: /}
            direct_response: {status: 421}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: shop.example.com
        domains: [shop.example.com]
        routes:
          - {name: ingress/shop/web, match: {prefix: /}, route: {$defaults: http-route, cluster: web.shop.svc.cluster.local:80}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: "*.example.com"
        domains: ["*.example.com"]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: respond/404
            match: {headers: [{name: ":authority", string_match: {safe_regex: {regex: "[^.]+(\\.[^.]+){2}"}}}], prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 1.0, local: true}}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: respond/421
            match: {prefix: /}
            direct_response: {status: 421}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
  TypedExtensionConfig ingress/0.0.0.0:8443/blog.example.com:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: (no backend), stat_prefix: ingress_0_0_0_0_8443}
  Cluster web.blog.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_blog_svc_cluster_local_80
  Cluster web.shop.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_shop_svc_cluster_local_80
  Secret ingress/0.0.0.0:8443/shop/wildcard:
    tls_certificate:
      certificate_chain: {inline_string: (PEM wildcard.crt a4bf5029)}
      private_key: {inline_string: (PEM wildcard.key f1f7c138)}
gRPC:
  Listener web.blog.svc.cluster.local:80: {$defaults: api-listener}
  Listener web.shop.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration web.blog.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration web.shop.svc.cluster.local:80: {$defaults: to-itself}
  Cluster web.blog.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.shop.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.blog.svc.cluster.local:80: {}
  ClusterLoadAssignment web.shop.svc.cluster.local:80: {}
--- # step 2
Envoy ingress:
  Listener ingress/0.0.0.0:8443:
    $defaults: listener tls-inspector
    address: {socket_address: {address: 0.0.0.0, port_value: 8443}}
    filter_chains:
      - filter_chain_match: {server_names: [blog.example.com]}
        filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:8443}
              stat_prefix: ingress_0_0_0_0_8443
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              tls_certificate_sds_secret_configs: [{name: ingress/0.0.0.0:8443/default/fallback, sds_config: {$defaults: ads}}]
        transport_socket_connect_timeout: 10s
      - filter_chain_match: {server_names: ["*.example.com"]}
        filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:8443}
              rds: {config_source: {ads: {}, initial_fetch_timeout: 0s}, route_config_name: ingress/0.0.0.0:8443/shop}
              stat_prefix: ingress_0_0_0_0_8443
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              tls_certificate_sds_secret_configs: [{name: ingress/0.0.0.0:8443/shop/wildcard, sds_config: {$defaults: ads}}]
        transport_socket_connect_timeout: 10s
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:8443}
              stat_prefix: ingress_0_0_0_0_8443
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              tls_certificate_sds_secret_configs: [{name: ingress/0.0.0.0:8443/default/fallback, sds_config: {$defaults: ads}}]
        transport_socket_connect_timeout: 10s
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
        name: "*"
        domains: ["*"]
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: blog.example.com
        domains: [blog.example.com]
        routes:
          - {name: ingress/blog/web, match: {prefix: /}, route: {$defaults: http-route, cluster: web.blog.svc.cluster.local:80}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: shop.example.com
        domains: [shop.example.com]
        routes:
          - {name: ingress/shop/web, match: {prefix: /}, route: {$defaults: http-route, cluster: web.shop.svc.cluster.local:80}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: "*.example.com"
        domains: ["*.example.com"]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: respond/404
            match: {headers: [{name: ":authority", string_match: {safe_regex: {regex: "[^.]+(\\.[^.]+){2}"}}}], prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 1.0, local: true}}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
  Secret ingress/0.0.0.0:8443/default/fallback:
    tls_certificate:
      certificate_chain: {inline_string: (PEM blog.crt e20816a6)}
      private_key: {inline_string: (PEM blog.key c73fc10d)}
  TypedExtensionConfig ingress/0.0.0.0:8443/blog.example.com: (removed)
