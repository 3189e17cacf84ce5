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
        routes:
          - name: route/0
            match: {path: /all}
            route: {$defaults: http-route, cluster: web}
            typed_per_filter_config:
              envoy.filters.http.cors:
                "@type": /envoy.extensions.filters.http.cors.v3.CorsPolicy
                allow_credentials: true
                allow_headers: "x-user, content-type"
                allow_methods: "PUT, DELETE"
                allow_origin_string_match:
                  - {exact: https://shop.example.com}
                  - {safe_regex: {regex: "http://[^/:]+\\.example\\.com"}}
                  - {exact: https://example.org:80}
                  - {exact: "http://[::1]:3000"}
                expose_headers: x-request-id
                forward_not_matching_preflights: false
                max_age: "600"
          - name: route/1
            match: {headers: [{name: ":authority", string_match: {exact: example.com}}], path: /least}
            route: {$defaults: http-route, cluster: web}
            typed_per_filter_config:
              envoy.filters.http.cors:
                "@type": /envoy.extensions.filters.http.cors.v3.CorsPolicy
                allow_origin_string_match: [{safe_regex: {regex: ".*"}}]
                forward_not_matching_preflights: false
          - name: route/2
            match: {path: /stars}
            route: {$defaults: http-route, cluster: web}
            typed_per_filter_config:
              envoy.filters.http.cors:
                "@type": /envoy.extensions.filters.http.cors.v3.CorsPolicy
                allow_headers: "*"
                allow_methods: "*"
                allow_origin_string_match: [{safe_regex: {regex: ".*"}}]
                expose_headers: "*"
                forward_not_matching_preflights: false
                max_age: "0"
          - name: route/3
            match: {path: /stars-with-credentials}
            route: {$defaults: http-route, cluster: web}
            typed_per_filter_config:
              envoy.filters.http.cors:
                "@type": /envoy.extensions.filters.http.cors.v3.CorsPolicy
                allow_credentials: true
                allow_origin_string_match: [{safe_regex: {regex: ".*"}}]
                expose_headers: x-a
                forward_not_matching_preflights: false
                max_age: "1"
          - name: route/4
            match: {headers: [{name: ":method", string_match: {exact: PUT}}], prefix: /}
            route: {$defaults: http-route, cluster: web}
            typed_per_filter_config:
              envoy.filters.http.cors:
                "@type": /envoy.extensions.filters.http.cors.v3.CorsPolicy
                allow_origin_string_match: [{exact: https://example.com}]
                forward_not_matching_preflights: false
  Cluster web:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web
gRPC:
  Listener web: {$defaults: api-listener}
  RouteConfiguration web: {$defaults: to-itself}
  Cluster web: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web: {}
