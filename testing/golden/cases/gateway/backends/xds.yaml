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
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: httproute/default/external/rule/0
            match: {path_separated_prefix: /external}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httproute/default/missing/rule/0
            match: {path_separated_prefix: /missing}
            route:
              $defaults: http-route
              cluster_not_found_response_code: INTERNAL_SERVER_ERROR
              weighted_clusters: {clusters: [{name: (no backend), weight: 1}, {name: web.default.svc.cluster.local:1, weight: 3}]}
          - name: httproute/default/weights/rule/0
            match: {path_separated_prefix: /split}
            route:
              $defaults: http-route
              weighted_clusters:
                clusters: [{name: web.default.svc.cluster.local:2, weight: 9}, {name: web.default.svc.cluster.local:1, weight: 1}]
          - name: httproute/default/weights/rule/2
            match: {path_separated_prefix: /zero}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httproute/default/weights/rule/3
            match: {path_separated_prefix: /none}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httproute/default/port/rule/0
            match: {path_separated_prefix: /port}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httproute/default/kind/rule/0
            match: {path_separated_prefix: /kind}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httproute/default/weights/rule/1
            match: {path_separated_prefix: /one}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:2}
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
--- # step 2
Envoy default/edge:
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
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: httproute/default/external/rule/0
            match: {path_separated_prefix: /external}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httproute/default/missing/rule/0
            match: {path_separated_prefix: /missing}
            route:
              $defaults: http-route
              weighted_clusters:
                clusters:
                  - {name: missing.default.svc.cluster.local:80, weight: 1}
                  - {name: web.default.svc.cluster.local:1, weight: 3}
          - name: httproute/default/weights/rule/0
            match: {path_separated_prefix: /split}
            route:
              $defaults: http-route
              weighted_clusters:
                clusters: [{name: web.default.svc.cluster.local:2, weight: 9}, {name: web.default.svc.cluster.local:1, weight: 1}]
          - name: httproute/default/weights/rule/2
            match: {path_separated_prefix: /zero}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httproute/default/weights/rule/3
            match: {path_separated_prefix: /none}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httproute/default/port/rule/0
            match: {path_separated_prefix: /port}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httproute/default/kind/rule/0
            match: {path_separated_prefix: /kind}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httproute/default/weights/rule/1
            match: {path_separated_prefix: /one}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:2}
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
  Cluster missing.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: missing_default_svc_cluster_local_80
gRPC:
  Listener missing.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration missing.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster missing.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment missing.default.svc.cluster.local:80: {}
