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
          - {name: route/0, match: {path: /1}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:1}}
          - {name: route/1, match: {path: /2}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:2}}
          - {name: route/2, match: {path: /3}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:3}}
  Cluster web.default.svc.cluster.local:1:
    $defaults: eds cluster service buffer panic to-http2
    alt_stat_name: web_default_svc_cluster_local_1
    circuit_breakers: {thresholds: [{max_connections: 10, max_pending_requests: 4294967295, max_requests: 30, max_retries: 30}]}
    connect_timeout: 3s
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 0
      max_ejection_percent: 100
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context: {alpn_protocols: [h2], tls_params: {tls_maximum_protocol_version: TLSv1_3}}
  Cluster web.default.svc.cluster.local:2:
    $defaults: eds cluster service buffer least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_2
    circuit_breakers: {thresholds: [{max_connections: 4294967295, max_pending_requests: 5, max_requests: 5, max_retries: 5}]}
    connect_timeout: 1.800s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: web.example.com}, san_type: DNS}]}
            validation_context_sds_secret_config: {name: web.default.svc.cluster.local:2/ca, sds_config: {$defaults: ads}}
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: web.example.com
  Cluster web.default.svc.cluster.local:3:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_3
  Secret web.default.svc.cluster.local:2/ca: {validation_context: {trusted_ca: {inline_string: (PEM ca.crt a62628b4)}}}
gRPC:
  Listener web.default.svc.cluster.local:1: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:2: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:3: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:1:
    virtual_hosts:
      - name: web.default.svc.cluster.local:1
        domains: ["*"]
        routes:
          - {match: {prefix: /from.Kubernetes/}, route: {cluster: web.default.svc.cluster.local:1}}
          - {match: {prefix: /}, direct_response: {status: 503}}
  RouteConfiguration web.default.svc.cluster.local:2:
    virtual_hosts:
      - name: web.default.svc.cluster.local:2
        domains: ["*"]
        routes:
          - {match: {path: /from-files}, route: {cluster: web.default.svc.cluster.local:1}}
          - {match: {prefix: /}, route: {cluster: web.default.svc.cluster.local:2}}
  RouteConfiguration web.default.svc.cluster.local:3: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:1:
    $defaults: eds reports-load round-robin
    circuit_breakers: {thresholds: [{max_requests: 30}]}
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context: {validation_context: {ca_certificate_provider_instance: {instance_name: default}}}
  Cluster web.default.svc.cluster.local:2:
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
  Cluster web.default.svc.cluster.local:3: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:1:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 1}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 1}}}}]
        load_balancing_weight: 1
        locality: {zone: from-files}
  ClusterLoadAssignment web.default.svc.cluster.local:2:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 2}}}}]
        load_balancing_weight: 1
        locality: {}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 2}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
  ClusterLoadAssignment web.default.svc.cluster.local:3:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 192.0.2.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
--- # step 2
Envoy edge:
  Listener edge/0.0.0.0:80: (removed)
  RouteConfiguration edge/0.0.0.0:80: (removed)
  Cluster web.default.svc.cluster.local:1: (removed)
  Cluster web.default.svc.cluster.local:2: (removed)
  Cluster web.default.svc.cluster.local:3: (removed)
  Secret web.default.svc.cluster.local:2/ca: (removed)
gRPC:
  RouteConfiguration web.default.svc.cluster.local:2:
    virtual_hosts:
      - name: web.default.svc.cluster.local:2
        domains: ["*"]
        routes:
          - {match: {prefix: /from.Kubernetes/}, route: {cluster: web.default.svc.cluster.local:1}}
          - {match: {prefix: /}, direct_response: {status: 503}}
  RouteConfiguration web.default.svc.cluster.local:3:
    virtual_hosts:
      - name: web.default.svc.cluster.local:3
        domains: ["*"]
        routes:
          - {match: {prefix: /from.Kubernetes/}, route: {cluster: web.default.svc.cluster.local:1}}
          - {match: {prefix: /}, direct_response: {status: 503}}
  Cluster web.default.svc.cluster.local:2:
    $defaults: eds reports-load round-robin
    circuit_breakers: {thresholds: [{max_requests: 30}]}
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context: {validation_context: {ca_certificate_provider_instance: {instance_name: default}}}
  Cluster web.default.svc.cluster.local:3:
    $defaults: eds reports-load round-robin
    circuit_breakers: {thresholds: [{max_requests: 30}]}
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context: {validation_context: {ca_certificate_provider_instance: {instance_name: default}}}
  ClusterLoadAssignment web.default.svc.cluster.local:1:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 1}}}}]
        load_balancing_weight: 1
        locality: {}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 1}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
  ClusterLoadAssignment web.default.svc.cluster.local:3:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 3}}}}]
        load_balancing_weight: 1
        locality: {}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 3}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
