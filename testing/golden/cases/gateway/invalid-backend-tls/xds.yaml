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
        routes:
          - name: httproute/default/web/rule/0
            match: {prefix: /}
            route:
              $defaults: http-route
              cluster_not_found_response_code: INTERNAL_SERVER_ERROR
              weighted_clusters:
                clusters:
                  - {name: (no backend), weight: 1}
                  - {name: (no backend), weight: 1}
                  - {name: (no backend), weight: 1}
                  - {name: web.default.svc.cluster.local:4, weight: 1}
  Cluster web.default.svc.cluster.local:4:
    $defaults: eds cluster service buffer no-limits least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_4
    connect_timeout: 1.800s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: a.example.com}, san_type: DNS}]}
            validation_context_sds_secret_config: {name: web.default.svc.cluster.local:4/ca, sds_config: {$defaults: ads}}
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: a.example.com
  Secret web.default.svc.cluster.local:4/ca: {validation_context: {trusted_ca: {inline_string: (PEM ca.crt a62628b4)}}}
  identities: [steerway://gateway/default/edge/uid-edge]
gRPC:
  Listener web.default.svc.cluster.local:1: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:2: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:3: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:4: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:1:
    virtual_hosts:
      - name: web.default.svc.cluster.local:1
        domains: ["*"]
        routes:
          - match: {prefix: /}
            route:
              weighted_clusters:
                clusters:
                  - {name: web.default.svc.cluster.local:1, weight: 1}
                  - {name: web.default.svc.cluster.local:2, weight: 1}
                  - {name: web.default.svc.cluster.local:3, weight: 1}
                  - {name: web.default.svc.cluster.local:4, weight: 1}
  RouteConfiguration web.default.svc.cluster.local:2: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:3: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:4: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:1: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.default.svc.cluster.local:2: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.default.svc.cluster.local:3: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.default.svc.cluster.local:4: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:1: {}
  ClusterLoadAssignment web.default.svc.cluster.local:2: {}
  ClusterLoadAssignment web.default.svc.cluster.local:3: {}
  ClusterLoadAssignment web.default.svc.cluster.local:4: {}
