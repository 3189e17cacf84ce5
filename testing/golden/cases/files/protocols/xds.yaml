Envoy edge:
  Listener edge/0.0.0.0:5432:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 5432}}
    filter_chains: [{filters: [{$defaults: ecds, name: edge/0.0.0.0:5432}]}]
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
          - {name: route/0, match: {path: /http}, route: {$defaults: http-route, cluster: http}}
          - {name: route/1, match: {path: /http2}, route: {$defaults: http-route, cluster: http2}}
          - {name: route/2, match: {path: /grpc}, route: {$defaults: grpc-route, cluster: grpc}}
          - name: route/3
            match: {path: /mixed}
            route: {$defaults: grpc-route, weighted_clusters: {clusters: [{name: grpc, weight: 1}, {name: http, weight: 1}]}}
  TypedExtensionConfig edge/0.0.0.0:5432:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: tcp, stat_prefix: edge_0_0_0_0_5432}
  Cluster grpc:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http2
    alt_stat_name: grpc
  Cluster http:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: http
  Cluster http2:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http2
    alt_stat_name: http2
  Cluster tcp:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic to-http1
    alt_stat_name: tcp
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 100
gRPC:
  Listener grpc: {$defaults: api-listener}
  Listener http: {$defaults: api-listener}
  Listener http2: {$defaults: api-listener}
  Listener tcp: {$defaults: api-listener}
  RouteConfiguration grpc: {$defaults: to-itself}
  RouteConfiguration http: {$defaults: to-itself}
  RouteConfiguration http2: {$defaults: to-itself}
  RouteConfiguration tcp: {$defaults: to-itself}
  Cluster grpc: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster http: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster http2: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster tcp: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment grpc: {}
  ClusterLoadAssignment http: {}
  ClusterLoadAssignment http2: {}
  ClusterLoadAssignment tcp: {}
