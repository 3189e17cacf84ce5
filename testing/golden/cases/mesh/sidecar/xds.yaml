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
        source_code: {inline_string: (script 07208da4)}
    virtual_hosts:
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        routes:
          - name: ingress/default/cart
            match: {prefix: /}
            route: {$defaults: http-route, cluster: cart.default.svc.cluster.local:80}
  Cluster cart.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: cart_default_svc_cluster_local_80
every Envoy:
  ClusterLoadAssignment cart.default.svc.cluster.local:80: {}
gRPC:
  Listener cart.default.svc.cluster.local:80: {$defaults: api-listener}
  Listener db.default.svc.cluster.local:5432: {$defaults: api-listener}
  Listener unused.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration cart.default.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration db.default.svc.cluster.local:5432: {$defaults: to-itself}
  RouteConfiguration unused.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster cart.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster db.default.svc.cluster.local:5432: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster unused.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment cart.default.svc.cluster.local:80:
    endpoints:
      - lb_endpoints:
          - endpoint: {address: {socket_address: {address: 10.244.0.2, port_value: 8080}}}
            health_status: UNHEALTHY
            load_balancing_weight: 1
          - endpoint: {address: {socket_address: {address: 10.244.0.3, port_value: 8080}}}
            health_status: UNHEALTHY
            load_balancing_weight: 1
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment db.default.svc.cluster.local:5432: {}
  ClusterLoadAssignment unused.default.svc.cluster.local:80: {}
