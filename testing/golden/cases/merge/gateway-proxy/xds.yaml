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
  Listener default/edge/0.0.0.0:81:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 81}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:81}
              stat_prefix: default_edge_0_0_0_0_81
  Listener default/edge/0.0.0.0:82:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 82}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:82}
              stat_prefix: default_edge_0_0_0_0_82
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
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
  RouteConfiguration default/edge/0.0.0.0:81:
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
        routes: [{name: route/0, match: {prefix: /}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}]
  RouteConfiguration default/edge/0.0.0.0:82:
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
          - name: route/0
            match: {prefix: /}
            direct_response: {status: 200}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
  Cluster web.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits least-request to-http1
    alt_stat_name: web_default_svc_cluster_local_80
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    connect_timeout: 1.800s
    health_checks:
      - healthy_threshold: 1
        http_health_check: {host: web.default.svc.cluster.local:80, path: /healthz}
        interval: 5s
        interval_jitter_percent: 10
        no_traffic_interval: 5s
        timeout: 2s
        unhealthy_threshold: 2
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 49
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context:
              match_typed_subject_alt_names: [{matcher: {exact: from-policy.example.com}, san_type: DNS}]
            validation_context_sds_secret_config: {name: web.default.svc.cluster.local:80/ca, sds_config: {$defaults: ads}}
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: from-policy.example.com
  Secret web.default.svc.cluster.local:80/ca: {validation_context: {trusted_ca: {inline_string: (PEM ca.crt a62628b4)}}}
  identities: [edge.example.com, steerway://gateway/default/edge/uid-edge]
Envoy other:
  Listener other/0.0.0.0:80:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 80}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:80}
              stat_prefix: other_0_0_0_0_80
  RouteConfiguration other/0.0.0.0:80:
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
        routes: [{name: route/0, match: {prefix: /}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}]
  Cluster web.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits least-request to-http1
    alt_stat_name: web_default_svc_cluster_local_80
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    connect_timeout: 1.800s
    health_checks:
      - healthy_threshold: 1
        http_health_check: {host: web.default.svc.cluster.local:80, path: /healthz}
        interval: 5s
        interval_jitter_percent: 10
        no_traffic_interval: 5s
        timeout: 2s
        unhealthy_threshold: 2
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 49
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context:
              match_typed_subject_alt_names: [{matcher: {exact: from-files.example.com}, san_type: DNS}]
            validation_context_sds_secret_config: {name: web.default.svc.cluster.local:80/ca, sds_config: {$defaults: ads}}
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: from-files.example.com
  Secret web.default.svc.cluster.local:80/ca: {validation_context: {trusted_ca: {inline_string: (PEM other-ca.crt 948fe384)}}}
gRPC:
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:80:
    $defaults: eds grpc-limit reports-load round-robin
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          validation_context:
            ca_certificate_provider_instance: {instance_name: default}
            match_subject_alt_names: [{exact: from-files.example.com}]
        sni: from-files.example.com
  ClusterLoadAssignment web.default.svc.cluster.local:80: {}
--- # step 2
Envoy default/edge:
  Cluster web.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits least-request to-http1
    alt_stat_name: web_default_svc_cluster_local_80
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    connect_timeout: 1.800s
    health_checks:
      - healthy_threshold: 1
        http_health_check: {host: web.default.svc.cluster.local:80, path: /healthz}
        interval: 5s
        interval_jitter_percent: 10
        no_traffic_interval: 5s
        timeout: 2s
        unhealthy_threshold: 2
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 49
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context:
              match_typed_subject_alt_names: [{matcher: {exact: from-files.example.com}, san_type: DNS}]
            validation_context_sds_secret_config: {name: web.default.svc.cluster.local:80/ca, sds_config: {$defaults: ads}}
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: from-files.example.com
  Secret web.default.svc.cluster.local:80/ca: {validation_context: {trusted_ca: {inline_string: (PEM other-ca.crt 948fe384)}}}
  identities: [edge.example.com]
  Listener default/edge/0.0.0.0:80: (removed)
  RouteConfiguration default/edge/0.0.0.0:80: (removed)
