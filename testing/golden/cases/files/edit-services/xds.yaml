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
        routes: [{name: route/0, match: {prefix: /}, route: {$defaults: http-route, cluster: web}}]
  Cluster web:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web
gRPC:
  Listener alias: {$defaults: api-listener}
  Listener backup: {$defaults: api-listener}
  Listener unused: {$defaults: api-listener}
  Listener web: {$defaults: api-listener}
  RouteConfiguration alias:
    virtual_hosts: [{name: alias, domains: ["*"], routes: [{match: {prefix: /}, route: {cluster: web}}]}]
  RouteConfiguration backup: {$defaults: to-itself}
  RouteConfiguration unused: {$defaults: to-itself}
  RouteConfiguration web: {$defaults: to-itself}
  Cluster alias: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster backup: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster unused: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment alias: {}
  ClusterLoadAssignment backup:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment unused: {}
  ClusterLoadAssignment web:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
--- # step 2
every Envoy:
  ClusterLoadAssignment web:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
gRPC:
  Listener added: {$defaults: api-listener}
  RouteConfiguration added: {$defaults: to-itself}
  Cluster added: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment added: {}
  ClusterLoadAssignment backup:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment web:
    endpoints:
      - lb_endpoints:
          - {$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}}
          - endpoint: {address: {socket_address: {address: 10.0.0.3, port_value: 80}}}
            health_status: DRAINING
            load_balancing_weight: 1
        load_balancing_weight: 1
        locality: {}
  Listener unused: (removed)
  RouteConfiguration unused: (removed)
  Cluster unused: (removed)
  ClusterLoadAssignment unused: (removed)
--- # step 3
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
        metadata: {filter_metadata: {steerway.request: {x-user: {x-user: true}}}}
        routes:
          - name: route/0
            match: {prefix: /}
            route:
              cluster: web
              hash_policy: [{header: {header_name: x-user}}]
              retry_policy:
                $defaults: other-hosts other-priorities never-sent
                num_retries: 7
                per_try_timeout: 15s
                retry_back_off: {base_interval: 0.001s}
              timeout: 0s
  Cluster web:
    $defaults: eds cluster service buffer no-limits plaintext panic to-http1
    alt_stat_name: web
    lb_policy: RING_HASH
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 0
      max_ejection_percent: 100
every Envoy:
  ClusterLoadAssignment web: (removed)
gRPC:
  RouteConfiguration alias:
    virtual_hosts:
      - name: alias
        domains: ["*"]
        routes: [{match: {prefix: /}, route: {cluster: web, hash_policy: [{header: {header_name: x-user}}]}}]
  RouteConfiguration web:
    virtual_hosts:
      - name: web
        domains: ["*"]
        routes: [{match: {prefix: /}, route: {cluster: web, hash_policy: [{header: {header_name: x-user}}]}}]
  Cluster web:
    $defaults: eds grpc-limit reports-load
    load_balancing_policy:
      policies:
        - typed_extension_config:
            name: envoy.load_balancing_policies.ring_hash
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.ring_hash.v3.RingHash, hash_function: XX_HASH}
        - typed_extension_config:
            name: envoy.load_balancing_policies.round_robin
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin}
  ClusterLoadAssignment backup:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.3, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
        priority: 1
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.4, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
        priority: 2
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.5, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
        priority: 3
    policy: {overprovisioning_factor: 40000}
  ClusterLoadAssignment web:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.3, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
        priority: 1
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.4, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
        priority: 2
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.5, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
        priority: 3
    policy: {overprovisioning_factor: 40000}
  Listener added: (removed)
  RouteConfiguration added: (removed)
  Cluster added: (removed)
  ClusterLoadAssignment added: (removed)
--- # step 4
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
        routes: [{name: route/0, match: {prefix: /}, route: {$defaults: grpc-route, cluster: web}}]
  Cluster web:
    $defaults: eds cluster service buffer no-limits least-request panic outliers to-http2
    alt_stat_name: web
    connect_timeout: 1.800s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          alpn_protocols: [h2]
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: web.example.com}, san_type: DNS}]}
            validation_context_sds_secret_config: {name: web/ca, sds_config: {$defaults: ads}}
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: web.example.com
  Secret web/ca: {validation_context: {trusted_ca: {inline_string: (PEM ca.crt a62628b4)}}}
gRPC:
  RouteConfiguration alias:
    virtual_hosts: [{name: alias, domains: ["*"], routes: [{match: {prefix: /}, route: {cluster: web}}]}]
  RouteConfiguration web: {$defaults: to-itself}
  Cluster backup:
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
  Cluster web:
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
  ClusterLoadAssignment backup: {}
  ClusterLoadAssignment web: {}
--- # step 5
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
        routes: [{name: route/0, match: {prefix: /}, route: {$defaults: http-route, cluster: web}}]
  Cluster web:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web
  Secret web/ca: (removed)
gRPC:
  Cluster backup: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web: {$defaults: eds grpc-limit reports-load round-robin}
