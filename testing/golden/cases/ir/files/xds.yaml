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
        name: shop.example
        domains: [shop.example]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: route/shop.example/0
            match: {path_separated_prefix: /cart}
            route: {cluster: web, retry_policy: {$defaults: other-hosts never-sent six-attempts}, timeout: 5s}
            typed_per_filter_config:
              envoy.filters.http.cors:
                "@type": /envoy.extensions.filters.http.cors.v3.CorsPolicy
                allow_origin_string_match: [{safe_regex: {regex: ".*"}}]
                forward_not_matching_preflights: false
          - name: route/0
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: route/0
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
  Cluster web:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web
gRPC:
  Listener greeter: {$defaults: api-listener}
  Listener web: {$defaults: api-listener}
  RouteConfiguration greeter:
    virtual_hosts:
      - name: greeter
        domains: ["*"]
        routes:
          - match: {prefix: /}
            route: {cluster: greeter, max_stream_duration: {grpc_timeout_header_max: 5s, max_stream_duration: 5s}}
  RouteConfiguration web: {$defaults: to-itself}
  Cluster greeter: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment greeter: {}
  ClusterLoadAssignment web: {}
