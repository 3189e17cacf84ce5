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
          - {name: route/0, match: {path: /all}, route: {$defaults: grpc-route, cluster: api.service.consul}}
          - {name: route/1, match: {path: /tag}, route: {$defaults: http-route, cluster: V1.2.API.service.consul}}
          - {name: route/2, match: {path: /tie}, route: {$defaults: http-route, cluster: tie.api.service.consul}}
          - {name: route/3, match: {path: /tcp}, route: {$defaults: http-route, cluster: raw.api.service.consul}}
          - {name: route/4, match: {path: /no-such-tag}, route: {$defaults: http-route, cluster: v3.api.service.consul}}
  Cluster V1.2.API.service.consul:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http2
    alt_stat_name: V1_2_API_service_consul
  Cluster api.service.consul:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http2
    alt_stat_name: api_service_consul
  Cluster raw.api.service.consul:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: raw_api_service_consul
  Cluster tie.api.service.consul:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http2
    alt_stat_name: tie_api_service_consul
  Cluster v3.api.service.consul:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: v3_api_service_consul
gRPC:
  Listener V1.2.API.service.consul: {$defaults: api-listener}
  Listener api.service.consul: {$defaults: api-listener}
  Listener raw.api.service.consul: {$defaults: api-listener}
  Listener tie.api.service.consul: {$defaults: api-listener}
  Listener v3.api.service.consul: {$defaults: api-listener}
  RouteConfiguration V1.2.API.service.consul: {$defaults: to-itself}
  RouteConfiguration api.service.consul: {$defaults: to-itself}
  RouteConfiguration raw.api.service.consul: {$defaults: to-itself}
  RouteConfiguration tie.api.service.consul: {$defaults: to-itself}
  RouteConfiguration v3.api.service.consul: {$defaults: to-itself}
  Cluster V1.2.API.service.consul: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster api.service.consul: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster raw.api.service.consul: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster tie.api.service.consul: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster v3.api.service.consul: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment V1.2.API.service.consul:
    endpoints:
      - lb_endpoints:
          - {$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.3, port_value: 80}}}}
          - {$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.4, port_value: 80}}}}
        load_balancing_weight: 2
        locality: {}
  ClusterLoadAssignment api.service.consul:
    endpoints:
      - lb_endpoints:
          - {$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}
          - {$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}}
          - {$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.3, port_value: 80}}}}
          - {$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.4, port_value: 80}}}}
          - {$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.5, port_value: 80}}}}
        load_balancing_weight: 5
        locality: {}
  ClusterLoadAssignment raw.api.service.consul:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.5, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment tie.api.service.consul:
    endpoints:
      - lb_endpoints:
          - {$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}
          - {$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.3, port_value: 80}}}}
        load_balancing_weight: 2
        locality: {}
  ClusterLoadAssignment v3.api.service.consul: {}
