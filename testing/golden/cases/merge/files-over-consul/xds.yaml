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
          - name: route/0
            match: {prefix: /}
            route:
              $defaults: grpc-route
              weighted_clusters:
                clusters:
                  - {name: Web.service.consul, weight: 1}
                  - {name: api.service.consul, weight: 1}
                  - {name: v1.web.service.consul, weight: 1}
                  - {name: v2.web.service.consul, weight: 1}
  Cluster Web.service.consul:
    $defaults: eds cluster service buffer no-limits panic to-http2
    alt_stat_name: Web_service_consul
    connect_timeout: 1.800s
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 0
      max_ejection_percent: 100
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          alpn_protocols: [h2]
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: web.example.com}, san_type: DNS}]}
            validation_context_sds_secret_config: {name: Web.service.consul/ca, sds_config: {$defaults: ads}}
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: web.example.com
  Cluster api.service.consul:
    $defaults: eds cluster service buffer plaintext least-request panic outliers to-http2
    alt_stat_name: api_service_consul
    circuit_breakers: {thresholds: [{max_connections: 4294967295, max_pending_requests: 7, max_requests: 7, max_retries: 7}]}
  Cluster v1.web.service.consul:
    $defaults: eds cluster service buffer no-limits least-request panic outliers to-http2
    alt_stat_name: v1_web_service_consul
    connect_timeout: 1.800s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          alpn_protocols: [h2]
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: web.example.com}, san_type: DNS}]}
            validation_context_sds_secret_config: {name: v1.web.service.consul/ca, sds_config: {$defaults: ads}}
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: web.example.com
  Cluster v2.web.service.consul:
    $defaults: eds cluster service buffer least-request panic outliers to-http1
    alt_stat_name: v2_web_service_consul
    circuit_breakers: {thresholds: [{max_connections: 4294967295, max_pending_requests: 5, max_requests: 5, max_retries: 5}]}
    connect_timeout: 1.800s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: web.example.com}, san_type: DNS}]}
            validation_context_sds_secret_config: {name: v2.web.service.consul/ca, sds_config: {$defaults: ads}}
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: web.example.com
  Secret Web.service.consul/ca: {validation_context: {trusted_ca: {inline_string: (PEM ca.crt a62628b4)}}}
  Secret v1.web.service.consul/ca: {validation_context: {trusted_ca: {inline_string: (PEM ca.crt a62628b4)}}}
  Secret v2.web.service.consul/ca: {validation_context: {trusted_ca: {inline_string: (PEM ca.crt a62628b4)}}}
gRPC:
  Listener Web.service.consul: {$defaults: api-listener}
  Listener api.service.consul: {$defaults: api-listener}
  Listener replaced.service.consul: {$defaults: api-listener}
  Listener v1.web.service.consul: {$defaults: api-listener}
  Listener v2.web.service.consul: {$defaults: api-listener}
  Listener web.service.consul: {$defaults: api-listener}
  RouteConfiguration Web.service.consul: {$defaults: to-itself}
  RouteConfiguration api.service.consul: {$defaults: to-itself}
  RouteConfiguration replaced.service.consul: {$defaults: to-itself}
  RouteConfiguration v1.web.service.consul: {$defaults: to-itself}
  RouteConfiguration v2.web.service.consul: {$defaults: to-itself}
  RouteConfiguration web.service.consul: {$defaults: to-itself}
  Cluster Web.service.consul:
    $defaults: eds grpc-limit reports-load round-robin
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          validation_context:
            ca_certificate_provider_instance: {instance_name: default}
            match_subject_alt_names: [{exact: web.example.com}]
        sni: web.example.com
  Cluster api.service.consul: {$defaults: eds reports-load round-robin, circuit_breakers: {thresholds: [{max_requests: 7}]}}
  Cluster replaced.service.consul: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster v1.web.service.consul:
    $defaults: eds grpc-limit reports-load round-robin
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          validation_context:
            ca_certificate_provider_instance: {instance_name: default}
            match_subject_alt_names: [{exact: web.example.com}]
        sni: web.example.com
  Cluster v2.web.service.consul:
    $defaults: eds reports-load round-robin
    circuit_breakers: {thresholds: [{max_requests: 5}]}
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          validation_context:
            ca_certificate_provider_instance: {instance_name: default}
            match_subject_alt_names: [{exact: web.example.com}]
        sni: web.example.com
  Cluster web.service.consul:
    $defaults: eds grpc-limit reports-load round-robin
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          validation_context:
            ca_certificate_provider_instance: {instance_name: default}
            match_subject_alt_names: [{exact: web.example.com}]
        sni: web.example.com
  ClusterLoadAssignment Web.service.consul:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: from-files}
  ClusterLoadAssignment api.service.consul:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 81}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment replaced.service.consul:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 192.0.2.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment v1.web.service.consul:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
  ClusterLoadAssignment v2.web.service.consul:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment web.service.consul:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
--- # step 2
Envoy edge:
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
        routes: [{name: route/0, match: {prefix: /}, route: {$defaults: http-route, cluster: v1.web.service.consul}}]
  Cluster v1.web.service.consul:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: v1_web_service_consul
  Cluster Web.service.consul: (removed)
  Cluster api.service.consul: (removed)
  Cluster v2.web.service.consul: (removed)
  Secret Web.service.consul/ca: (removed)
  Secret v1.web.service.consul/ca: (removed)
  Secret v2.web.service.consul/ca: (removed)
gRPC:
  Cluster v1.web.service.consul: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.service.consul: {$defaults: eds grpc-limit reports-load round-robin}
  Listener Web.service.consul: (removed)
  Listener api.service.consul: (removed)
  Listener replaced.service.consul: (removed)
  Listener v2.web.service.consul: (removed)
  RouteConfiguration Web.service.consul: (removed)
  RouteConfiguration api.service.consul: (removed)
  RouteConfiguration replaced.service.consul: (removed)
  RouteConfiguration v2.web.service.consul: (removed)
  Cluster Web.service.consul: (removed)
  Cluster api.service.consul: (removed)
  Cluster replaced.service.consul: (removed)
  Cluster v2.web.service.consul: (removed)
  ClusterLoadAssignment Web.service.consul: (removed)
  ClusterLoadAssignment api.service.consul: (removed)
  ClusterLoadAssignment replaced.service.consul: (removed)
  ClusterLoadAssignment v2.web.service.consul: (removed)
