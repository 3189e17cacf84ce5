Envoy edge:
  Listener edge/0.0.0.0:80:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 80}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:80}
              stat_prefix: edge_0_0_0_0_80
  RouteConfiguration edge/0.0.0.0:80:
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
        metadata: {filter_metadata: {steerway.request: {":regex": true}}}
        routes:
          - name: route/0
            match: {path: /host}
            route: {$defaults: http-route, cluster: web, host_rewrite_literal: web.internal}
          - name: route/1
            match: {path: /ipv6}
            route: {$defaults: http-route, cluster: web, host_rewrite_literal: "[2001:db8::1]"}
          - name: route/2
            match: {safe_regex: {regex: "/whole/.*"}}
            route: {$defaults: http-route, cluster: web, regex_rewrite: {pattern: {regex: "^/.*$"}, substitution: /index.html}}
          - {name: route/3, match: {prefix: /a}, route: {$defaults: http-route, cluster: web, prefix_rewrite: /new}}
          - {name: route/4, match: {prefix: /b/}, route: {$defaults: http-route, cluster: web, prefix_rewrite: /new/}}
          - name: route/5
            match: {path_separated_prefix: /c.d}
            route: {$defaults: http-route, cluster: web, regex_rewrite: {pattern: {regex: "^/c\\.d/*"}, substitution: /}}
          - name: route/6
            match: {path: /e}
            route: {$defaults: http-route, cluster: web, regex_rewrite: {pattern: {regex: "^/e/*"}, substitution: /}}
          - {name: route/7, match: {path: /nothing}, route: {$defaults: http-route, cluster: web}}
          - name: route/8
            match: {prefix: /}
            route: {$defaults: http-route, cluster: web, host_rewrite_literal: web.internal, prefix_rewrite: /root/}
  Cluster web:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web
gRPC:
  Listener web: {$defaults: api-listener}
  RouteConfiguration web: {$defaults: to-itself}
  Cluster web: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web: {}
