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
        name: "*"
        domains: ["*"]
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: empty-path.example.com
        domains: [empty-path.example.com]
        routes:
          - name: ingress/default/web
            match: {prefix: /}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: shop.example.com
        domains: [shop.example.com]
        metadata: {filter_metadata: {steerway.request: {":regex": true}}}
        routes:
          - name: ingress/default/web
            match: {path: /a}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path_separated_prefix: /.well-known/acme-challenge/token}
            metadata: {filter_metadata: {steerway.request: {index: 1.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {safe_regex: {regex: "/items/[0-9]+"}}
            metadata: {filter_metadata: {steerway.request: {index: 2.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {prefix: /plain.html}
            metadata: {filter_metadata: {steerway.request: {index: 3.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path_separated_prefix: /a/b}
            metadata: {filter_metadata: {steerway.request: {index: 4.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path_separated_prefix: /a}
            metadata: {filter_metadata: {steerway.request: {index: 5.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {prefix: /a}
            metadata: {filter_metadata: {steerway.request: {index: 6.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {prefix: /}
            metadata: {filter_metadata: {steerway.request: {index: 7.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
  Cluster web.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_80
gRPC:
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:80: {}
