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
            match: {path: /short}
            route: {cluster: web, retry_policy: {$defaults: other-hosts never-sent six-attempts}, timeout: 0.250s}
          - name: route/1
            match: {path: /none}
            route: {cluster: web, idle_timeout: 0s, retry_policy: {$defaults: other-hosts never-sent six-attempts}, timeout: 0s}
          - name: route/2
            match: {path: /long}
            route:
              cluster: web
              idle_timeout: 5400s
              retry_policy: {$defaults: other-hosts never-sent six-attempts}
              timeout: 5400s
          - name: route/3
            match: {path: /per-try}
            route:
              cluster: web
              retry_policy: {$defaults: other-hosts never-sent, num_retries: 2, per_try_timeout: 2s}
              timeout: 0s
          - name: route/4
            match: {path: /long-per-try}
            route:
              cluster: web
              idle_timeout: 480s
              retry_policy: {$defaults: other-hosts never-sent, num_retries: 3, per_try_timeout: 120s}
              timeout: 0s
          - name: route/5
            match: {path: /both}
            route:
              cluster: web
              retry_policy: {$defaults: other-hosts never-sent, num_retries: 2, per_try_timeout: 2s}
              timeout: 10s
          - name: route/6
            match: {path: /grpc}
            route:
              cluster: api
              idle_timeout: 0s
              max_stream_duration: {grpc_timeout_header_max: 5s, max_stream_duration: 5s}
              retry_policy: {$defaults: other-hosts never-sent six-attempts}
              timeout: 5s
          - name: route/7
            match: {path: /grpc-per-try}
            route:
              cluster: api
              idle_timeout: 0s
              max_stream_duration: {grpc_timeout_header_max: 0s, max_stream_duration: 0s}
              retry_policy: {$defaults: other-hosts never-sent, num_retries: 2, per_try_timeout: 1s}
              timeout: 0s
  Cluster api:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http2
    alt_stat_name: api
  Cluster web:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web
gRPC:
  Listener api: {$defaults: api-listener}
  Listener web: {$defaults: api-listener}
  RouteConfiguration api: {$defaults: to-itself}
  RouteConfiguration web: {$defaults: to-itself}
  Cluster api: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment api: {}
  ClusterLoadAssignment web: {}
