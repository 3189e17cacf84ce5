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
        metadata: {filter_metadata: {steerway.request: {":regex": true, x-user: {x-user: true}, x-version: {x-version: true}}}}
        routes:
          - name: httproute/default/older/rule/1
            match: {path: /a}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:1}
          - name: httproute/default/newer/rule/0
            match: {path: /z}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:2}
          - name: httproute/default/older/rule/1
            match: {safe_regex: {regex: "/items/[0-9]+"}}
            metadata: {filter_metadata: {steerway.request: {index: 2.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:1}
          - name: httproute/default/older/rule/1
            match: {path_separated_prefix: /a/b}
            metadata: {filter_metadata: {steerway.request: {index: 3.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:1}
          - name: httproute/default/older/rule/1
            match: {headers: [{name: ":method", string_match: {exact: POST}}], path_separated_prefix: /a}
            metadata: {filter_metadata: {steerway.request: {index: 4.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:1}
          - name: httproute/default/older/rule/1
            match:
              headers: [{name: x-user, string_match: {exact: a}}, {name: x-version, string_match: {safe_regex: {regex: "v[12]"}}}]
              path_separated_prefix: /a
            metadata: {filter_metadata: {steerway.request: {index: 5.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:1}
          - name: httproute/default/older/rule/1
            match:
              path_separated_prefix: /a
              query_parameters: [{name: Page, string_match: {exact: "1"}}, {name: q, string_match: {safe_regex: {regex: "a.*"}}}]
            metadata: {filter_metadata: {steerway.request: {index: 6.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:1}
          - name: httproute/default/older/rule/1
            match: {path_separated_prefix: /a}
            metadata: {filter_metadata: {steerway.request: {index: 7.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:1}
          - name: httproute/default/newer/rule/0
            match: {path_separated_prefix: /a}
            metadata: {filter_metadata: {steerway.request: {index: 8.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:2}
          - name: httproute/default/older/rule/1
            match: {headers: [{name: host, string_match: {exact: shop.example.com}}], prefix: /}
            metadata: {filter_metadata: {steerway.request: {index: 9.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:1}
          - name: httproute/default/older/rule/0
            match: {prefix: /}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:1}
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
