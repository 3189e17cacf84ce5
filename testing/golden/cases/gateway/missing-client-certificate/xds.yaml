Envoy default/edge:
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
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: httproute/default/web/rule/1
            match: {path: /split}
            route:
              $defaults: http-route
              cluster_not_found_response_code: INTERNAL_SERVER_ERROR
              request_mirror_policies:
                - cluster: web.default.svc.cluster.local:443 (mirror)
                  disable_shadow_host_suffix_append: true
                  runtime_fraction: {default_value: {denominator: MILLION, numerator: 1000000}}
              weighted_clusters:
                clusters: [{name: (no backend), weight: 1}, {name: web.default.svc.cluster.local:80, weight: 1}]
          - name: httproute/default/web/rule/0
            match: {prefix: /}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
  TypedExtensionConfig default/edge/0.0.0.0:5432:
    typed_config:
      $defaults: tcp-log tcp-proxy
      cluster: web.default.svc.cluster.local:443/tcp
      stat_prefix: default_edge_0_0_0_0_5432
  Cluster web.default.svc.cluster.local:443:
    $defaults: eds cluster service buffer no-limits least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_443
    connect_timeout: 1.800s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context:
              match_typed_subject_alt_names: [{matcher: {exact: the-gateway-has-no-client-certificate.invalid}, san_type: DNS}]
            validation_context_sds_secret_config: {name: web.default.svc.cluster.local:443/ca, sds_config: {$defaults: ads}}
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: web.example.com
  Cluster web.default.svc.cluster.local:443 (mirror):
    $defaults: cluster least-request
    alt_stat_name: web_default_svc_cluster_local_443/mirror
    circuit_breakers:
      thresholds: [{max_connections: 4294967295, max_pending_requests: 1024, max_requests: 1024, max_retries: 1024}]
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    connect_timeout: 1.800s
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: web.default.svc.cluster.local:443}
    metadata: {filter_metadata: {steerway: {service: web.default.svc.cluster.local:443}}}
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 0
      max_ejection_percent: 100
    per_connection_buffer_high_watermark_timeout: 0.100s
    per_connection_buffer_limit_bytes: 4194304
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context:
              match_typed_subject_alt_names: [{matcher: {exact: the-gateway-has-no-client-certificate.invalid}, san_type: DNS}]
            validation_context_sds_secret_config: {name: web.default.svc.cluster.local:443/ca, sds_config: {$defaults: ads}}
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: web.example.com
    type: EDS
    typed_extension_protocol_options:
      envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
        "@type": /envoy.extensions.upstreams.http.v3.HttpProtocolOptions
        common_http_protocol_options: {idle_timeout: 4s, max_headers_count: 1000, max_stream_duration: 60s}
        explicit_http_config: {http_protocol_options: {}}
    upstream_bind_config: {socket_options: [{name: "18", int_value: "1000", level: "6"}]}
  Cluster web.default.svc.cluster.local:443/tcp:
    $defaults: cluster buffer no-limits plaintext least-request panic to-http1
    alt_stat_name: web_default_svc_cluster_local_443/tcp
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: web.default.svc.cluster.local:443}
    metadata: {filter_metadata: {steerway: {service: web.default.svc.cluster.local:443}}}
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 100
    type: EDS
  Cluster web.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_80
  Secret web.default.svc.cluster.local:443/ca: {validation_context: {trusted_ca: {inline_string: (PEM system-ca.crt c8264d1e)}}}
  identities: [steerway://gateway/default/edge/uid-edge]
gRPC:
  Listener web.default.svc.cluster.local:443: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:443: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:443: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:443: {}
  ClusterLoadAssignment web.default.svc.cluster.local:80: {}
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
        routes:
          - name: httproute/default/web/rule/1
            match: {path: /split}
            route:
              $defaults: http-route
              request_mirror_policies:
                - cluster: web.default.svc.cluster.local:443 (mirror)
                  disable_shadow_host_suffix_append: true
                  runtime_fraction: {default_value: {denominator: MILLION, numerator: 1000000}}
              weighted_clusters:
                clusters:
                  - {name: web.default.svc.cluster.local:443, weight: 1}
                  - {name: web.default.svc.cluster.local:80, weight: 1}
          - name: httproute/default/web/rule/0
            match: {prefix: /}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:443}
  Cluster web.default.svc.cluster.local:443:
    $defaults: eds cluster service buffer no-limits least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_443
    connect_timeout: 1.800s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: web.example.com}, san_type: DNS}]}
            validation_context_sds_secret_config: {name: web.default.svc.cluster.local:443/ca, sds_config: {$defaults: ads}}
          tls_certificate_sds_secret_configs: [{name: web.default.svc.cluster.local:443/identity, sds_config: {$defaults: ads}}]
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: web.example.com
  Cluster web.default.svc.cluster.local:443 (mirror):
    $defaults: cluster least-request
    alt_stat_name: web_default_svc_cluster_local_443/mirror
    circuit_breakers:
      thresholds: [{max_connections: 4294967295, max_pending_requests: 1024, max_requests: 1024, max_retries: 1024}]
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    connect_timeout: 1.800s
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: web.default.svc.cluster.local:443}
    metadata: {filter_metadata: {steerway: {service: web.default.svc.cluster.local:443}}}
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 0
      max_ejection_percent: 100
    per_connection_buffer_high_watermark_timeout: 0.100s
    per_connection_buffer_limit_bytes: 4194304
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: web.example.com}, san_type: DNS}]}
            validation_context_sds_secret_config: {name: web.default.svc.cluster.local:443/ca, sds_config: {$defaults: ads}}
          tls_certificate_sds_secret_configs: [{name: web.default.svc.cluster.local:443/identity, sds_config: {$defaults: ads}}]
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: web.example.com
    type: EDS
    typed_extension_protocol_options:
      envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
        "@type": /envoy.extensions.upstreams.http.v3.HttpProtocolOptions
        common_http_protocol_options: {idle_timeout: 4s, max_headers_count: 1000, max_stream_duration: 60s}
        explicit_http_config: {http_protocol_options: {}}
    upstream_bind_config: {socket_options: [{name: "18", int_value: "1000", level: "6"}]}
  Secret web.default.svc.cluster.local:443/identity:
    tls_certificate:
      certificate_chain: {inline_string: (PEM client.crt f046dfdf)}
      private_key: {inline_string: (PEM client.key 71448128)}
