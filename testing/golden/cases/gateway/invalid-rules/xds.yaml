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
          - name: httproute/default/guarded-invalid-matches/rule/0
            match: {prefix: /guarded-regex/}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httproute/default/backend-filter/rule/0
            match: {path_separated_prefix: /backend-filter}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httproute/default/external-auth/rule/0
            match: {path_separated_prefix: /external-auth}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httproute/default/partly-valid-matches/rule/0
            match: {path_separated_prefix: /valid-match}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: httproute/default/host-header/rule/0
            match: {path_separated_prefix: /host-header}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httproute/default/partly-valid/rule/1
            match: {path_separated_prefix: /extension}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httproute/default/path-type/rule/0
            match: {path_separated_prefix: /path-type}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httproute/default/new-path/rule/0
            match: {path_separated_prefix: /new-path}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httproute/default/duration/rule/0
            match: {path_separated_prefix: /duration}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httproute/default/guarded-invalid-matches/rule/0
            match: {path_separated_prefix: /guarded}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 9.0, local: true}}}
          - name: httproute/default/session/rule/0
            match: {path_separated_prefix: /session}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httproute/default/scheme/rule/0
            match: {path_separated_prefix: /scheme}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httproute/default/status/rule/0
            match: {path_separated_prefix: /status}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httproute/default/partly-valid/rule/0
            match: {prefix: /}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
  Cluster web.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_80
  identities: [steerway://gateway/default/edge/uid-edge]
gRPC:
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:80: {}
