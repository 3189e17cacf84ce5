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
        metadata: {filter_metadata: {steerway.request: {":regex": true}}}
        routes:
          - name: httproute/default/web/rule/2
            match: {safe_regex: {regex: "/regex.*"}}
            route:
              $defaults: http-route
              cluster: web.default.svc.cluster.local:80
              regex_rewrite: {pattern: {regex: "^/.*$"}, substitution: /new/}
          - name: httproute/default/web/rule/2
            match: {path_separated_prefix: /prefix}
            metadata: {filter_metadata: {steerway.request: {index: 1.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80, prefix_rewrite: /new}
          - name: httproute/default/web/rule/3
            match: {path_separated_prefix: /strip}
            route:
              $defaults: http-route
              cluster: web.default.svc.cluster.local:80
              regex_rewrite: {pattern: {regex: "^/strip/*"}, substitution: /}
          - name: httproute/default/web/rule/0
            match: {path_separated_prefix: /host}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80, host_rewrite_literal: web.internal}
          - name: httproute/default/web/rule/1
            match: {path_separated_prefix: /full}
            route:
              $defaults: http-route
              cluster: web.default.svc.cluster.local:80
              regex_rewrite: {pattern: {regex: "^/.*$"}, substitution: /new}
          - name: httproute/default/web/rule/2
            match: {prefix: /}
            metadata: {filter_metadata: {steerway.request: {index: 5.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80, prefix_rewrite: /new/}
  Cluster web.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_80
  identities: [steerway://gateway/default/edge/uid-edge]
gRPC:
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:80: {}
