Envoy default/edge:
  Listener default/edge/0.0.0.0:443:
    $defaults: listener tls-inspector
    address: {socket_address: {address: 0.0.0.0, port_value: 443}}
    filter_chains: [{filters: [{$defaults: ecds, name: default/edge/0.0.0.0:443}]}]
  Listener default/edge/0.0.0.0:5432:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 5432}}
    filter_chains: [{filters: [{$defaults: ecds, name: default/edge/0.0.0.0:5432}]}]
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
              weighted_clusters:
                clusters: [{name: web.default.svc.cluster.local:1, weight: 1}, {name: web.default.svc.cluster.local:2, weight: 1}]
  TypedExtensionConfig default/edge/0.0.0.0:443:
    typed_config:
      $defaults: tcp-log tcp-proxy
      cluster: web.default.svc.cluster.local:1/tcp
      stat_prefix: default_edge_0_0_0_0_443
  TypedExtensionConfig default/edge/0.0.0.0:5432:
    typed_config:
      $defaults: tcp-log tcp-proxy
      cluster: web.default.svc.cluster.local:2/tcp
      stat_prefix: default_edge_0_0_0_0_5432
  Cluster web.default.svc.cluster.local:1:
    $defaults: eds cluster service buffer no-limits least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_1
    connect_timeout: 1.800s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: web.example.com}, san_type: DNS}]}
            validation_context_sds_secret_config: {name: web.default.svc.cluster.local:1/ca, sds_config: {$defaults: ads}}
          tls_certificate_sds_secret_configs: [{name: web.default.svc.cluster.local:1/identity, sds_config: {$defaults: ads}}]
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: web.example.com
  Cluster web.default.svc.cluster.local:1/tcp:
    $defaults: cluster buffer no-limits plaintext least-request panic to-http1
    alt_stat_name: web_default_svc_cluster_local_1/tcp
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: web.default.svc.cluster.local:1}
    metadata: {filter_metadata: {steerway: {service: web.default.svc.cluster.local:1}}}
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 100
    type: EDS
  Cluster web.default.svc.cluster.local:2:
    $defaults: eds cluster service buffer no-limits least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_2
    connect_timeout: 1.800s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context:
              match_typed_subject_alt_names:
                - {matcher: {exact: san.example.com}, san_type: DNS}
                - {matcher: {exact: spiffe://example.com/web}, san_type: URI}
            validation_context_sds_secret_config: {name: web.default.svc.cluster.local:2/ca, sds_config: {$defaults: ads}}
          tls_certificate_sds_secret_configs: [{name: web.default.svc.cluster.local:2/identity, sds_config: {$defaults: ads}}]
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: two.example.com
  Cluster web.default.svc.cluster.local:2/tcp:
    $defaults: cluster buffer no-limits plaintext least-request panic to-http1
    alt_stat_name: web_default_svc_cluster_local_2/tcp
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: web.default.svc.cluster.local:2}
    metadata: {filter_metadata: {steerway: {service: web.default.svc.cluster.local:2}}}
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 100
    type: EDS
  Secret web.default.svc.cluster.local:1/ca: {validation_context: {trusted_ca: {inline_string: (PEM ca.crt a62628b4)}}}
  Secret web.default.svc.cluster.local:1/identity:
    tls_certificate:
      certificate_chain: {inline_string: (PEM client.crt f046dfdf)}
      private_key: {inline_string: (PEM client.key 71448128)}
  Secret web.default.svc.cluster.local:2/ca: {validation_context: {trusted_ca: {inline_string: (PEM other-ca.crt 948fe384)}}}
  Secret web.default.svc.cluster.local:2/identity:
    tls_certificate:
      certificate_chain: {inline_string: (PEM client.crt f046dfdf)}
      private_key: {inline_string: (PEM client.key 71448128)}
  identities: [steerway://gateway/default/edge/uid-edge]
gRPC:
  Listener web.default.svc.cluster.local:1: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:2: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:1: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:2: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:1: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.default.svc.cluster.local:2: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:1: {}
  ClusterLoadAssignment web.default.svc.cluster.local:2: {}
--- # step 2
Envoy default/edge:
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
          - name: httproute/default/web/rule/0
            match: {prefix: /}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
  Cluster web.default.svc.cluster.local:1:
    $defaults: eds cluster service buffer no-limits least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_1
    connect_timeout: 1.800s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context:
              match_typed_subject_alt_names: [{matcher: {exact: the-gateway-has-no-client-certificate.invalid}, san_type: DNS}]
            validation_context_sds_secret_config: {name: web.default.svc.cluster.local:1/ca, sds_config: {$defaults: ads}}
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: web.example.com
  Cluster web.default.svc.cluster.local:2:
    $defaults: eds cluster service buffer no-limits least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_2
    connect_timeout: 1.800s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context:
              match_typed_subject_alt_names: [{matcher: {exact: the-gateway-has-no-client-certificate.invalid}, san_type: DNS}]
            validation_context_sds_secret_config: {name: web.default.svc.cluster.local:2/ca, sds_config: {$defaults: ads}}
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: web.example.com
  Secret web.default.svc.cluster.local:2/ca: {validation_context: {trusted_ca: {inline_string: (PEM ca.crt a62628b4)}}}
  Secret web.default.svc.cluster.local:1/identity: (removed)
  Secret web.default.svc.cluster.local:2/identity: (removed)
--- # step 3
Envoy default/edge:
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
              weighted_clusters:
                clusters: [{name: web.default.svc.cluster.local:1, weight: 1}, {name: web.default.svc.cluster.local:2, weight: 1}]
  TypedExtensionConfig default/edge/0.0.0.0:443:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: web.default.svc.cluster.local:1, stat_prefix: default_edge_0_0_0_0_443}
  TypedExtensionConfig default/edge/0.0.0.0:5432:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: web.default.svc.cluster.local:2, stat_prefix: default_edge_0_0_0_0_5432}
  Cluster web.default.svc.cluster.local:1:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic to-http1
    alt_stat_name: web_default_svc_cluster_local_1
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 100
  Cluster web.default.svc.cluster.local:2:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic to-http1
    alt_stat_name: web_default_svc_cluster_local_2
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 100
  Cluster web.default.svc.cluster.local:1/tcp: (removed)
  Cluster web.default.svc.cluster.local:2/tcp: (removed)
  Secret web.default.svc.cluster.local:1/ca: (removed)
  Secret web.default.svc.cluster.local:2/ca: (removed)
