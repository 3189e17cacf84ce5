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
            match: {prefix: /}
            route:
              $defaults: grpc-route
              weighted_clusters: {clusters: [{name: from-yml, weight: 1}, {name: merged, weight: 1}]}
  Cluster from-yml:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: from-yml
  Cluster merged:
    $defaults: eds cluster service buffer plaintext panic to-http2
    alt_stat_name: merged
    circuit_breakers: {thresholds: [{max_connections: 4294967295, max_pending_requests: 10, max_requests: 10, max_retries: 10}]}
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 0
      max_ejection_percent: 100
gRPC:
  Listener 8080: {$defaults: api-listener}
  Listener base: {$defaults: api-listener}
  "Listener café/v1:80": {$defaults: api-listener}
  Listener from-yml: {$defaults: api-listener}
  Listener merged: {$defaults: api-listener}
  Listener other: {$defaults: api-listener}
  Listener same: {$defaults: api-listener}
  Listener words: {$defaults: api-listener}
  RouteConfiguration 8080: {$defaults: to-itself}
  RouteConfiguration base: {$defaults: to-itself}
  "RouteConfiguration café/v1:80": {$defaults: to-itself}
  RouteConfiguration from-yml: {$defaults: to-itself}
  RouteConfiguration merged: {$defaults: to-itself}
  RouteConfiguration other: {$defaults: to-itself}
  RouteConfiguration same: {$defaults: to-itself}
  RouteConfiguration words: {$defaults: to-itself}
  Cluster 8080: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster base: {$defaults: eds reports-load round-robin, circuit_breakers: {thresholds: [{max_requests: 10}]}}
  "Cluster café/v1:80": {$defaults: eds grpc-limit reports-load round-robin}
  Cluster from-yml: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster merged: {$defaults: eds reports-load round-robin, circuit_breakers: {thresholds: [{max_requests: 10}]}}
  Cluster other: {$defaults: eds reports-load round-robin, circuit_breakers: {thresholds: [{max_requests: 20}]}}
  Cluster same: {$defaults: eds reports-load round-robin, circuit_breakers: {thresholds: [{max_requests: 10}]}}
  Cluster words:
    $defaults: eds grpc-limit reports-load round-robin
    outlier_detection:
      base_ejection_time: 10s
      enforcing_failure_percentage: 100
      enforcing_success_rate: 0
      failure_percentage_minimum_hosts: 2
      failure_percentage_request_volume: 10
      failure_percentage_threshold: 85
      interval: 5s
      max_ejection_percent: 50
      max_ejection_time: 60s
  ClusterLoadAssignment 8080: {}
  ClusterLoadAssignment base: {}
  "ClusterLoadAssignment café/v1:80": {}
  ClusterLoadAssignment from-yml: {}
  ClusterLoadAssignment merged: {}
  ClusterLoadAssignment other: {}
  ClusterLoadAssignment same: {}
  ClusterLoadAssignment words: {}
