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
        name: shop.example.com
        domains: [shop.example.com]
        routes:
          - name: ingress/shop/older
            match: {path_separated_prefix: /a}
            route: {$defaults: http-route, cluster: web.shop.svc.cluster.local:80}
          - name: ingress/shop/newer
            match: {path_separated_prefix: /b}
            route: {$defaults: http-route, cluster: web.shop.svc.cluster.local:81}
          - name: ingress/shop/older
            match: {prefix: /}
            metadata: {filter_metadata: {steerway.request: {index: 2.0}}}
            route: {$defaults: http-route, cluster: web.shop.svc.cluster.local:80}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        routes:
          - {name: ingress/shop/older, match: {prefix: /}, route: {$defaults: http-route, cluster: web.shop.svc.cluster.local:80}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
  Cluster web.shop.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_shop_svc_cluster_local_80
  Cluster web.shop.svc.cluster.local:81:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_shop_svc_cluster_local_81
gRPC:
  Listener web.other.svc.cluster.local:80: {$defaults: api-listener}
  Listener web.shop.svc.cluster.local:80: {$defaults: api-listener}
  Listener web.shop.svc.cluster.local:81: {$defaults: api-listener}
  RouteConfiguration web.other.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration web.shop.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration web.shop.svc.cluster.local:81: {$defaults: to-itself}
  Cluster web.other.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.shop.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.shop.svc.cluster.local:81: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.other.svc.cluster.local:80: {}
  ClusterLoadAssignment web.shop.svc.cluster.local:80: {}
  ClusterLoadAssignment web.shop.svc.cluster.local:81: {}
--- # step 2
Envoy ingress:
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
        name: shop.example.com
        domains: [shop.example.com]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: ingress/other/web
            match: {path_separated_prefix: /a}
            route: {$defaults: http-route, cluster: web.other.svc.cluster.local:80}
          - name: ingress/other/web
            match: {path_separated_prefix: /c}
            metadata: {filter_metadata: {steerway.request: {index: 1.0}}}
            route: {$defaults: http-route, cluster: web.other.svc.cluster.local:80}
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        routes:
          - {name: ingress/shop/newer, match: {prefix: /}, route: {$defaults: http-route, cluster: web.shop.svc.cluster.local:81}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
  Cluster web.other.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_other_svc_cluster_local_80
  Cluster web.shop.svc.cluster.local:80: (removed)
