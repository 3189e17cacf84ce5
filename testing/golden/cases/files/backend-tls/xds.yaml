Envoy edge:
  Listener edge/0.0.0.0:5432:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 5432}}
    filter_chains: [{filters: [{$defaults: ecds, name: edge/0.0.0.0:5432}]}]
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
                clusters: [{name: by-endpoint, weight: 1}, {name: by-name, weight: 1}, {name: mutual, weight: 1}]
  TypedExtensionConfig edge/0.0.0.0:5432:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: by-address, stat_prefix: edge_0_0_0_0_5432}
  Cluster by-address:
    $defaults: eds cluster service buffer no-limits least-request panic to-http1
    alt_stat_name: by-address
    connect_timeout: 1.800s
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 100
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: 10.0.0.1}, san_type: IP_ADDRESS}]}
            validation_context_sds_secret_config: {name: by-address/ca, sds_config: {$defaults: ads}}
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
  Cluster by-endpoint:
    $defaults: cluster service buffer no-limits least-request panic outliers to-http1
    alt_stat_name: by-endpoint
    connect_timeout: 1.800s
    eds_cluster_config: {eds_config: {ads: {}, initial_fetch_timeout: 10s, resource_api_version: V3}}
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: api.example.com}, san_type: DNS}]}
            validation_context_sds_secret_config: {name: by-endpoint/ca, sds_config: {$defaults: ads}}
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: api.example.com
    type: EDS
  Cluster by-name:
    $defaults: eds cluster service buffer no-limits least-request panic outliers to-http2
    alt_stat_name: by-name
    connect_timeout: 1.800s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          alpn_protocols: [h2]
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: api.example.com}, san_type: DNS}]}
            validation_context_sds_secret_config: {name: by-name/ca, sds_config: {$defaults: ads}}
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: api.example.com
  Cluster mutual:
    $defaults: eds cluster service buffer no-limits least-request panic outliers to-http2
    alt_stat_name: mutual
    connect_timeout: 1.800s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          alpn_protocols: [h2]
          combined_validation_context:
            default_validation_context:
              match_typed_subject_alt_names:
                - {matcher: {exact: spiffe://example.com/api}, san_type: URI}
                - {matcher: {exact: api.example.com}, san_type: DNS}
            validation_context_sds_secret_config: {name: mutual/ca, sds_config: {$defaults: ads}}
          tls_certificate_sds_secret_configs: [{name: mutual/identity, sds_config: {$defaults: ads}}]
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
  Secret by-address/ca: {validation_context: {trusted_ca: {inline_string: (PEM ca.crt a62628b4)}}}
  Secret by-endpoint/ca: {validation_context: {trusted_ca: {inline_string: (PEM ca.crt a62628b4)}}}
  Secret by-name/ca: {validation_context: {trusted_ca: {inline_string: (PEM other-ca.crt 948fe384)}}}
  Secret mutual/ca: {validation_context: {trusted_ca: {inline_string: (PEM shop.crt ca.crt 3db97911)}}}
  Secret mutual/identity:
    tls_certificate:
      certificate_chain: {inline_string: (PEM client.crt f046dfdf)}
      private_key: {inline_string: (PEM client.key 71448128)}
gRPC:
  Listener by-address: {$defaults: api-listener}
  Listener by-endpoint: {$defaults: api-listener}
  Listener by-name: {$defaults: api-listener}
  Listener mutual: {$defaults: api-listener}
  RouteConfiguration by-address: {$defaults: to-itself}
  RouteConfiguration by-endpoint: {$defaults: to-itself}
  RouteConfiguration by-name: {$defaults: to-itself}
  RouteConfiguration mutual: {$defaults: to-itself}
  Cluster by-address:
    $defaults: eds grpc-limit reports-load round-robin
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          validation_context:
            ca_certificate_provider_instance: {instance_name: default}
            match_subject_alt_names: [{exact: 10.0.0.1}]
  Cluster by-endpoint:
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
  Cluster by-name:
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
  Cluster mutual:
    $defaults: eds grpc-limit reports-load round-robin
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          tls_certificate_provider_instance: {instance_name: default}
          validation_context:
            ca_certificate_provider_instance: {instance_name: default}
            match_subject_alt_names: [{exact: spiffe://example.com/api}, {exact: api.example.com}]
  ClusterLoadAssignment by-address: {}
  ClusterLoadAssignment by-endpoint:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 443}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment by-name: {}
  ClusterLoadAssignment mutual: {}
