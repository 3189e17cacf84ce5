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
        routes:
          - name: ingress/default/web
            match: {path: /invalid}
            route: {$defaults: http-route, cluster: invalid.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /valid}
            metadata: {filter_metadata: {steerway.request: {index: 1.0}}}
            route: {$defaults: http-route, cluster: valid.default.svc.cluster.local:80}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
  Cluster invalid.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: invalid_default_svc_cluster_local_80
  Cluster valid.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer plaintext least-request panic outliers to-http1
    alt_stat_name: valid_default_svc_cluster_local_80
    circuit_breakers: {thresholds: [{max_connections: 10, max_pending_requests: 20, max_requests: 30, max_retries: 40}]}
gRPC:
  Listener invalid.default.svc.cluster.local:80: {$defaults: api-listener}
  Listener valid.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration invalid.default.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration valid.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster invalid.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster valid.default.svc.cluster.local:80:
    $defaults: eds reports-load round-robin
    circuit_breakers: {thresholds: [{max_requests: 30}]}
  ClusterLoadAssignment invalid.default.svc.cluster.local:80: {}
  ClusterLoadAssignment valid.default.svc.cluster.local:80: {}
