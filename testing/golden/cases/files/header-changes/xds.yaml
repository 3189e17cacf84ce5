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
  Listener edge/0.0.0.0:81:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 81}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:81}
              stat_prefix: edge_0_0_0_0_81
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
        metadata:
          filter_metadata:
            steerway.request:
              x-debug: {x-debug: true}
              x-empty: {x-empty: true}
              x-percent: {x-percent: true}
              x-user: {x-user: true}
              x-via: {x-via: true}
        routes:
          - name: route/0
            match: {headers: [{name: x-user, string_match: {exact: a}}], path: /all}
            request_headers_to_add:
              - {append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-percent, value: "100%%"}}
              - {append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-empty}, keep_empty_value: true}
              - {append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: authorization, value: Bearer test}}
              - {header: {key: x-via, value: edge}}
            request_headers_to_remove: [x-debug, cookie]
            response_headers_to_add:
              - {append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: cache-control, value: no-store}}
              - {header: {key: vary, value: origin}}
            response_headers_to_remove: [server]
            route: {$defaults: http-route, cluster: web}
          - {name: route/1, match: {path: /none}, route: {$defaults: http-route, cluster: web}}
          - name: route/2
            match: {path: /respond}
            direct_response: {status: 204}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
            response_headers_to_add: [{append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-reason, value: empty}}]
          - name: route/3
            match: {path: /redirect}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
            redirect: {path_redirect: /new, response_code: FOUND}
            response_headers_to_add: [{header: {key: x-reason, value: moved}}]
  RouteConfiguration edge/0.0.0.0:81:
    $defaults: route-table
    typed_per_filter_config:
      steerway.attempt:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 509d9b53)}
      steerway.request:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script c8f93ec8)}
    virtual_hosts:
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        metadata:
          filter_metadata: {steerway.request: {":matches_suspects": true, ":suspects": {x-user: true}, x-user: {x_user: true}}}
        routes:
          - name: route/0
            match: {headers: [{name: x-user, string_match: {exact: a}}], prefix: /}
            route: {$defaults: http-route, cluster: web}
          - name: route/1
            match: {prefix: /}
            request_headers_to_add: [{append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x_user, value: b}}]
            route: {$defaults: http-route, cluster: web}
  Cluster web:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web
gRPC:
  Listener web: {$defaults: api-listener}
  RouteConfiguration web: {$defaults: to-itself}
  Cluster web: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web: {}
