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
              retry_policy: {$defaults: other-hosts other-priorities never-sent six-attempts, per_try_timeout: 15s}
              timeout: 0s
              weighted_clusters: {clusters: [{name: from-down, weight: 1}, {name: web, weight: 1}]}
  Cluster from-down:
    $defaults: eds cluster service buffer no-limits least-request panic to-http1
    alt_stat_name: from-down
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
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: secure.example.com}, san_type: DNS}]}
            validation_context_sds_secret_config: {name: from-down/ca, sds_config: {$defaults: ads}}
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: secure.example.com
  Cluster web:
    $defaults: eds cluster service buffer plaintext least-request panic to-http2
    alt_stat_name: web
    circuit_breakers: {thresholds: [{max_connections: 4294967295, max_pending_requests: 10, max_requests: 10, max_retries: 10}]}
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 0
      max_ejection_percent: 100
  Secret from-down/ca: {validation_context: {trusted_ca: {inline_string: (PEM ca.crt a62628b4)}}}
every Envoy:
  ClusterLoadAssignment down: {}
  ClusterLoadAssignment primary:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
        priority: 1
    policy: {overprovisioning_factor: 40000}
gRPC:
  Listener down: {$defaults: api-listener}
  Listener from-down: {$defaults: api-listener}
  Listener own-settings: {$defaults: api-listener}
  Listener primary: {$defaults: api-listener}
  Listener secure: {$defaults: api-listener}
  Listener standby: {$defaults: api-listener}
  Listener web: {$defaults: api-listener}
  RouteConfiguration down: {$defaults: to-itself}
  RouteConfiguration from-down: {$defaults: to-itself}
  RouteConfiguration own-settings: {$defaults: to-itself}
  RouteConfiguration primary: {$defaults: to-itself}
  RouteConfiguration secure: {$defaults: to-itself}
  RouteConfiguration standby: {$defaults: to-itself}
  RouteConfiguration web: {$defaults: to-itself}
  Cluster down: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster from-down:
    $defaults: eds grpc-limit reports-load round-robin
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          validation_context:
            ca_certificate_provider_instance: {instance_name: default}
            match_subject_alt_names: [{exact: secure.example.com}]
        sni: secure.example.com
  Cluster own-settings:
    $defaults: eds grpc-limit reports-load round-robin
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          validation_context:
            ca_certificate_provider_instance: {instance_name: default}
            match_subject_alt_names: [{exact: a.example.com}]
        sni: a.example.com
  Cluster primary: {$defaults: eds reports-load round-robin, circuit_breakers: {thresholds: [{max_requests: 10}]}}
  Cluster secure:
    $defaults: eds grpc-limit reports-load round-robin
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          validation_context:
            ca_certificate_provider_instance: {instance_name: default}
            match_subject_alt_names: [{exact: secure.example.com}]
        sni: secure.example.com
  Cluster standby: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web: {$defaults: eds reports-load round-robin, circuit_breakers: {thresholds: [{max_requests: 10}]}}
  ClusterLoadAssignment down:
    endpoints:
      - lb_endpoints:
          - endpoint: {address: {socket_address: {address: 10.0.3.1, port_value: 80}}}
            health_status: UNHEALTHY
            load_balancing_weight: 1
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment from-down:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.2.1, port_value: 443}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment own-settings:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: z}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.2.1, port_value: 443}}}}]
        load_balancing_weight: 1
        locality: {zone: z}
        priority: 1
    policy: {overprovisioning_factor: 40000}
  ClusterLoadAssignment primary:
    endpoints:
      - lb_endpoints:
          - {$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}
          - endpoint: {address: {socket_address: {address: 10.0.0.3, port_value: 80}}}
            health_status: UNHEALTHY
            load_balancing_weight: 1
        load_balancing_weight: 1
        locality: {}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
        priority: 1
    policy: {overprovisioning_factor: 40000}
  ClusterLoadAssignment secure:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.2.1, port_value: 443}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment standby:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment web:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
        priority: 1
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
        priority: 2
    policy: {overprovisioning_factor: 40000}
