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
  Listener edge/0.0.0.0:81:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 81}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:81}
              stat_prefix: edge_0_0_0_0_81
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
        metadata:
          filter_metadata:
            steerway.request:
              x-canary: {x-canary: true}
              x-empty: {x-empty: true}
              x-user: {x-user: true}
              x-version: {x-version: true}
        routes:
          - name: route/0
            match: {headers: [{name: ":method", string_match: {exact: POST}}], prefix: /}
            route: {$defaults: http-route, cluster: web}
          - name: route/1
            match:
              headers:
                - {name: x-canary, string_match: {exact: "true"}}
                - {name: x-empty, string_match: {exact: ""}}
                - {name: x-version, string_match: {exact: "2"}}
              prefix: /
            route: {$defaults: http-route, cluster: web}
          - name: route/2
            match:
              headers:
                - {name: ":authority", string_match: {exact: shop.example.com:8080}}
                - {name: ":scheme", string_match: {exact: https}}
                - {name: x-user, string_match: {safe_regex: {regex: "a.*"}}}
              prefix: /
            route: {$defaults: http-route, cluster: web}
          - name: route/3
            match:
              prefix: /
              query_parameters:
                - {name: Page, string_match: {safe_regex: {regex: "[0-9]+"}}}
                - {name: debug, string_match: {exact: "1.50"}}
            route: {$defaults: http-route, cluster: web}
  RouteConfiguration edge/0.0.0.0:81:
    $defaults: route-table
    typed_per_filter_config:
      steerway.attempt:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 509d9b53)}
      steerway.request:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script c8f93ec8)}
    virtual_hosts:
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        metadata:
          filter_metadata:
            steerway.request:
              ":suspects": {x-dotted: true, x-legacy: true}
              x-dotted: {x.dotted: true}
              x-legacy: {x_legacy: true}
        routes:
          - name: route/0
            match:
              headers: [{name: x.dotted, string_match: {exact: "1"}}, {name: x_legacy, string_match: {exact: "1"}}]
              prefix: /
            route: {$defaults: http-route, cluster: web}
  Cluster web:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web
gRPC:
  Listener web: {$defaults: api-listener}
  RouteConfiguration web: {$defaults: to-itself}
  Cluster web: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web: {}
