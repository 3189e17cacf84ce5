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
        metadata: {filter_metadata: {steerway.request: {":guards": true, ":regex": true, ":signs": true}}}
        routes:
          - {name: route/0, match: {path: /exact}, route: {$defaults: http-route, cluster: web}}
          - {name: route/1, match: {prefix: /prefix}, route: {$defaults: http-route, cluster: web}}
          - {name: route/2, match: {path_separated_prefix: /below}, route: {$defaults: http-route, cluster: web}}
          - {name: route/3, match: {safe_regex: {regex: "/items/[0-9]+"}}, route: {$defaults: http-route, cluster: web}}
          - name: route/4
            match: {path: "/star/*"}
            direct_response: {status: 200}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
          - {name: route/5, match: {path: "/a%2Fb"}, route: {$defaults: http-route, cluster: web}}
          - {name: route/5, match: {path: /a/b}, route: {$defaults: http-route, cluster: web}}
          - name: route/6
            match: {prefix: "/c/%2fd"}
            direct_response: {status: 403}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true, signs: true}}}
          - name: route/6
            match: {prefix: /c/d}
            direct_response: {status: 403}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: route/7
            match: {path_separated_prefix: "/e%5C"}
            direct_response: {status: 403}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true, signs: true}}}
          - name: route/7
            match: {path_separated_prefix: /e}
            direct_response: {status: 403}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: route/8
            match: {safe_regex: {regex: "/f%2F.+"}}
            direct_response: {status: 403}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true, signs: true}}}
          - name: route/8
            match: {safe_regex: {regex: /f/.+}}
            direct_response: {status: 403}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true, signs: true}}}
          - {name: route/9, match: {prefix: /}, route: {$defaults: http-route, cluster: web}}
  Cluster web:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web
gRPC:
  Listener web: {$defaults: api-listener}
  RouteConfiguration web: {$defaults: to-itself}
  Cluster web: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web: {}
