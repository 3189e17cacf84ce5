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
        name: blog.example.com
        domains: [blog.example.com]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: ingress/blog/web
            match: {path_separated_prefix: /blog}
            route: {$defaults: http-route, cluster: web.blog.svc.cluster.local:80}
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: shop.example.com
        domains: [shop.example.com]
        routes:
          - name: ingress/shop/web
            match: {path_separated_prefix: /shop}
            route: {$defaults: http-route, cluster: web.shop.svc.cluster.local:2}
          - name: ingress/shop/web
            match: {path_separated_prefix: /wildcard}
            metadata: {filter_metadata: {steerway.request: {index: 1.0}}}
            route: {$defaults: http-route, cluster: web.shop.svc.cluster.local:3}
          - name: ingress/shop/web
            match: {path_separated_prefix: /any}
            metadata: {filter_metadata: {steerway.request: {index: 2.0}}}
            route: {$defaults: http-route, cluster: web.shop.svc.cluster.local:4}
          - name: ingress/shop/web
            match: {prefix: /}
            metadata: {filter_metadata: {steerway.request: {index: 3.0}}}
            route: {$defaults: http-route, cluster: web.shop.svc.cluster.local:1}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: "*.example.com"
        domains: ["*.example.com"]
        routes:
          - name: ingress/shop/web
            match:
              headers: [{name: ":authority", string_match: {safe_regex: {regex: "[^.]+(\\.[^.]+){2}"}}}]
              path_separated_prefix: /wildcard
            route: {$defaults: http-route, cluster: web.shop.svc.cluster.local:3}
          - name: ingress/shop/web
            match:
              headers: [{name: ":authority", string_match: {safe_regex: {regex: "[^.]+(\\.[^.]+){2}"}}}]
              path_separated_prefix: /any
            metadata: {filter_metadata: {steerway.request: {index: 1.0}}}
            route: {$defaults: http-route, cluster: web.shop.svc.cluster.local:4}
          - name: ingress/shop/web
            match: {headers: [{name: ":authority", string_match: {safe_regex: {regex: "[^.]+(\\.[^.]+){2}"}}}], prefix: /}
            metadata: {filter_metadata: {steerway.request: {index: 2.0}}}
            route: {$defaults: http-route, cluster: web.shop.svc.cluster.local:1}
          - name: ingress/shop/web
            match: {path_separated_prefix: /any}
            metadata: {filter_metadata: {steerway.request: {index: 3.0}}}
            route: {$defaults: http-route, cluster: web.shop.svc.cluster.local:4}
          - name: ingress/shop/web
            match: {prefix: /}
            metadata: {filter_metadata: {steerway.request: {index: 4.0}}}
            route: {$defaults: http-route, cluster: web.shop.svc.cluster.local:1}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        routes:
          - name: ingress/shop/web
            match: {path_separated_prefix: /any}
            route: {$defaults: http-route, cluster: web.shop.svc.cluster.local:4}
          - name: ingress/shop/web
            match: {prefix: /}
            metadata: {filter_metadata: {steerway.request: {index: 1.0}}}
            route: {$defaults: http-route, cluster: web.shop.svc.cluster.local:1}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
  Cluster web.blog.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_blog_svc_cluster_local_80
  Cluster web.shop.svc.cluster.local:1:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_shop_svc_cluster_local_1
  Cluster web.shop.svc.cluster.local:2:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_shop_svc_cluster_local_2
  Cluster web.shop.svc.cluster.local:3:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_shop_svc_cluster_local_3
  Cluster web.shop.svc.cluster.local:4:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_shop_svc_cluster_local_4
gRPC:
  Listener web.blog.svc.cluster.local:80: {$defaults: api-listener}
  Listener web.shop.svc.cluster.local:1: {$defaults: api-listener}
  Listener web.shop.svc.cluster.local:2: {$defaults: api-listener}
  Listener web.shop.svc.cluster.local:3: {$defaults: api-listener}
  Listener web.shop.svc.cluster.local:4: {$defaults: api-listener}
  RouteConfiguration web.blog.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration web.shop.svc.cluster.local:1: {$defaults: to-itself}
  RouteConfiguration web.shop.svc.cluster.local:2: {$defaults: to-itself}
  RouteConfiguration web.shop.svc.cluster.local:3: {$defaults: to-itself}
  RouteConfiguration web.shop.svc.cluster.local:4: {$defaults: to-itself}
  Cluster web.blog.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.shop.svc.cluster.local:1: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.shop.svc.cluster.local:2: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.shop.svc.cluster.local:3: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.shop.svc.cluster.local:4: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.blog.svc.cluster.local:80: {}
  ClusterLoadAssignment web.shop.svc.cluster.local:1: {}
  ClusterLoadAssignment web.shop.svc.cluster.local:2: {}
  ClusterLoadAssignment web.shop.svc.cluster.local:3: {}
  ClusterLoadAssignment web.shop.svc.cluster.local:4: {}
