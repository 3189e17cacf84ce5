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
        metadata: {filter_metadata: {steerway.request: {x-a: {x-a: true}, x-debug: {x-debug: true}, x-via: {x-via: true}}}}
        routes:
          - name: route/0
            match: {path: /split}
            route: {$defaults: http-route, weighted_clusters: {clusters: [{name: web, weight: 90}, {name: web-next, weight: 10}]}}
          - {name: route/1, match: {path: /one}, route: {$defaults: http-route, cluster: web}}
          - name: route/2
            match: {path: /one-with-headers}
            route:
              $defaults: http-route
              weighted_clusters:
                clusters:
                  - name: web
                    request_headers_to_add: [{append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-a, value: b}}]
                    weight: 1
          - name: route/3
            match: {prefix: /}
            request_headers_to_add: [{header: {key: x-via, value: route}}]
            route:
              $defaults: http-route
              weighted_clusters:
                clusters:
                  - name: web
                    request_headers_to_add: [{header: {key: x-via, value: web}}]
                    request_headers_to_remove: [x-debug]
                    weight: 3
                  - name: web-next
                    response_headers_to_add: [{append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-version, value: next}}]
                    response_headers_to_remove: [server]
                    weight: 1
                  - {name: web-old, weight: 1}
  Cluster web:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web
  Cluster web-next:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web-next
  Cluster web-old:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web-old
gRPC:
  Listener web: {$defaults: api-listener}
  Listener web-next: {$defaults: api-listener}
  Listener web-old: {$defaults: api-listener}
  RouteConfiguration web: {$defaults: to-itself}
  RouteConfiguration web-next: {$defaults: to-itself}
  RouteConfiguration web-old: {$defaults: to-itself}
  Cluster web: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web-next: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web-old: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web: {}
  ClusterLoadAssignment web-next: {}
  ClusterLoadAssignment web-old: {}
