Envoy default/edge:
  Listener default/edge/0.0.0.0:80:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 80}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:80}
              stat_prefix: default_edge_0_0_0_0_80
  RouteConfiguration default/edge/0.0.0.0:80:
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
              ":guards": true
              x-a: {x-a: true}
              x-add: {x-add: true}
              x-by: {x-by: true}
              x-remove: {x-remove: true}
              x-set: {x-set: true}
        routes:
          - name: httproute/default/web/rule/2
            match: {path_separated_prefix: /no-backend}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
            request_headers_to_remove: [x-a]
            response_headers_to_remove: [x-b]
          - name: httproute/default/web/rule/1
            match: {path_separated_prefix: /backends}
            request_headers_to_add: [{append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-by, value: rule}}]
            route:
              $defaults: http-route
              weighted_clusters:
                clusters:
                  - name: web.default.svc.cluster.local:1
                    request_headers_to_add: [{append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-by, value: backend}}]
                    request_headers_to_remove: [x-a]
                    weight: 1
                  - name: web.default.svc.cluster.local:2
                    response_headers_to_add: [{header: {key: x-port, value: "2"}}]
                    weight: 1
          - name: httproute/default/web/rule/0
            match: {path_separated_prefix: /rule}
            request_headers_to_add:
              - {append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-set, value: "100%%"}}
              - {header: {key: x-add, value: a}}
              - {header: {key: x-set, value: b}}
            request_headers_to_remove: [x-remove]
            response_headers_to_add:
              - {append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-a, value: b}}
              - {header: {key: x-c, value: d}}
            response_headers_to_remove: [server]
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:1}
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
  Cluster web.default.svc.cluster.local:1:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_1
  Cluster web.default.svc.cluster.local:2:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_2
  identities: [steerway://gateway/default/edge/uid-edge]
gRPC:
  Listener web.default.svc.cluster.local:1: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:2: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:1: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:2: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:1: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.default.svc.cluster.local:2: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:1: {}
  ClusterLoadAssignment web.default.svc.cluster.local:2: {}
