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
        routes: [{name: route/0, match: {prefix: /}, route: {$defaults: http-route, cluster: web.service.consul}}]
  Cluster web.service.consul:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_service_consul
gRPC:
  Listener web.service.consul: {$defaults: api-listener}
  RouteConfiguration web.service.consul: {$defaults: to-itself}
  Cluster web.service.consul: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.service.consul: {}
--- # step 2
Envoy edge:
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
        routes: [{name: route/0, match: {prefix: /}, route: {$defaults: grpc-route, cluster: web.service.consul}}]
  Cluster web.service.consul:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http2
    alt_stat_name: web_service_consul
gRPC:
  ClusterLoadAssignment web.service.consul:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
--- # step 4
Envoy edge:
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
        routes: [{name: route/0, match: {prefix: /}, route: {$defaults: http-route, cluster: web.service.consul}}]
  Cluster web.service.consul:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_service_consul
gRPC:
  ClusterLoadAssignment web.service.consul:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
--- # step 5
Envoy edge:
  Listener edge/0.0.0.0:80: (removed)
  RouteConfiguration edge/0.0.0.0:80: (removed)
  Cluster web.service.consul: (removed)
gRPC:
  Listener web.service.consul: (removed)
  RouteConfiguration web.service.consul: (removed)
  Cluster web.service.consul: (removed)
  ClusterLoadAssignment web.service.consul: (removed)
