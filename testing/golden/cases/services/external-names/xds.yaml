Envoy ingress:
  Listener ingress/0.0.0.0:8080:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 8080}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:8080}
              stat_prefix: ingress_0_0_0_0_8080
  RouteConfiguration ingress/0.0.0.0:8080:
    $defaults: route-table
    typed_per_filter_config:
      steerway.attempt:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 509d9b53)}
      steerway.request:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 4e9d035a)}
      steerway.script:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script b9c0c461)}
    virtual_hosts:
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        routes:
          - name: ingress/default/web
            match: {path: /by-address}
            route: {$defaults: http-route, cluster: by-address.default.svc.cluster.local:443}
          - name: ingress/default/web
            match: {path: /localhost}
            metadata: {filter_metadata: {steerway.request: {index: 1.0}}}
            route: {$defaults: http-route, cluster: localhost.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /unlisted}
            metadata: {filter_metadata: {steerway.request: {index: 2.0}}}
            route: {$defaults: http-route, cluster: api.default.svc.cluster.local:8080}
          - name: ingress/default/web
            match: {path: /listed}
            metadata: {filter_metadata: {steerway.request: {index: 3.0}}}
            route: {$defaults: http-route, cluster: api.default.svc.cluster.local:443}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
  Cluster api.default.svc.cluster.local:443:
    $defaults: cluster service buffer no-limits least-request panic outliers to-http1
    alt_stat_name: api_default_svc_cluster_local_443
    connect_timeout: 1.800s
    eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 10s, resource_api_version: V3}}
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: api.example.com}, san_type: DNS}]}
            validation_context_sds_secret_config: {name: api.default.svc.cluster.local:443/ca, sds_config: {$defaults: ads}}
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: api.example.com
    type: EDS
  Cluster api.default.svc.cluster.local:8080:
    $defaults: cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: api_default_svc_cluster_local_8080
    eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 10s, resource_api_version: V3}}
    type: EDS
  Cluster by-address.default.svc.cluster.local:443:
    $defaults: eds cluster service buffer no-limits least-request panic outliers to-http1
    alt_stat_name: by-address_default_svc_cluster_local_443
    connect_timeout: 1.800s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: 192.0.2.1}, san_type: IP_ADDRESS}]}
            validation_context_sds_secret_config:
              name: by-address.default.svc.cluster.local:443/ca
              sds_config: {$defaults: ads}
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
  Cluster localhost.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: localhost_default_svc_cluster_local_80
  Secret api.default.svc.cluster.local:443/ca: {validation_context: {trusted_ca: {inline_string: (PEM system-ca.crt c8264d1e)}}}
  Secret by-address.default.svc.cluster.local:443/ca:
    validation_context: {trusted_ca: {inline_string: (PEM system-ca.crt c8264d1e)}}
gRPC:
  Listener api.default.svc.cluster.local:443: {$defaults: api-listener}
  Listener api.default.svc.cluster.local:8080: {$defaults: api-listener}
  Listener by-address.default.svc.cluster.local:443: {$defaults: api-listener}
  Listener invalid.default.svc.cluster.local:80: {$defaults: api-listener}
  Listener localhost.default.svc.cluster.local:80: {$defaults: api-listener}
  Listener loopback.default.svc.cluster.local:80: {$defaults: api-listener}
  Listener resolves-to-loopback.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration api.default.svc.cluster.local:443: {$defaults: to-itself}
  RouteConfiguration api.default.svc.cluster.local:8080: {$defaults: to-itself}
  RouteConfiguration by-address.default.svc.cluster.local:443: {$defaults: to-itself}
  RouteConfiguration invalid.default.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration localhost.default.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration loopback.default.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration resolves-to-loopback.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster api.default.svc.cluster.local:443:
    $defaults: eds grpc-limit reports-load round-robin
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          validation_context:
            ca_certificate_provider_instance: {instance_name: default}
            match_subject_alt_names: [{exact: api.example.com}]
        sni: api.example.com
  Cluster api.default.svc.cluster.local:8080: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster by-address.default.svc.cluster.local:443:
    $defaults: eds grpc-limit reports-load round-robin
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          validation_context:
            ca_certificate_provider_instance: {instance_name: default}
            match_subject_alt_names: [{exact: 192.0.2.1}]
  Cluster invalid.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster localhost.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster loopback.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster resolves-to-loopback.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment api.default.svc.cluster.local:443:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 192.0.2.2, port_value: 443}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment api.default.svc.cluster.local:8080:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 192.0.2.2, port_value: 8080}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment by-address.default.svc.cluster.local:443:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 192.0.2.1, port_value: 443}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment invalid.default.svc.cluster.local:80: {}
  ClusterLoadAssignment localhost.default.svc.cluster.local:80: {}
  ClusterLoadAssignment loopback.default.svc.cluster.local:80: {}
  ClusterLoadAssignment resolves-to-loopback.default.svc.cluster.local:80:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 192.0.2.3, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
--- # step 2
Envoy ingress:
  RouteConfiguration ingress/0.0.0.0:8080:
    $defaults: route-table
    typed_per_filter_config:
      steerway.attempt:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 509d9b53)}
      steerway.request:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 4e9d035a)}
      steerway.script:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script b9c0c461)}
    virtual_hosts:
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
  Cluster api.default.svc.cluster.local:443: (removed)
  Cluster api.default.svc.cluster.local:8080: (removed)
  Cluster by-address.default.svc.cluster.local:443: (removed)
  Cluster localhost.default.svc.cluster.local:80: (removed)
  Secret api.default.svc.cluster.local:443/ca: (removed)
  Secret by-address.default.svc.cluster.local:443/ca: (removed)
gRPC:
  Listener api.default.svc.cluster.local:8080: (removed)
  RouteConfiguration api.default.svc.cluster.local:8080: (removed)
  Cluster api.default.svc.cluster.local:8080: (removed)
  ClusterLoadAssignment api.default.svc.cluster.local:8080: (removed)
