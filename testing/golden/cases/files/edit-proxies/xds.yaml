Envoy edge:
  Listener edge/0.0.0.0:443:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 443}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:443}
              stat_prefix: edge_0_0_0_0_443
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              tls_certificate_sds_secret_configs: [{name: edge/0.0.0.0:443, sds_config: {$defaults: ads}}]
        transport_socket_connect_timeout: 10s
  Listener edge/0.0.0.0:5432:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 5432}}
    filter_chains: [{filters: [{$defaults: ecds, name: edge/0.0.0.0:5432}]}]
  RouteConfiguration edge/0.0.0.0:443:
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
              $defaults: http-route
              cluster: web
              request_mirror_policies:
                - cluster: other (mirror)
                  disable_shadow_host_suffix_append: true
                  runtime_fraction: {default_value: {denominator: MILLION, numerator: 1000000}}
  TypedExtensionConfig edge/0.0.0.0:5432:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: other, stat_prefix: edge_0_0_0_0_5432}
  Cluster other:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic to-http1
    alt_stat_name: other
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 100
  Cluster other (mirror):
    $defaults: cluster plaintext least-request
    alt_stat_name: other/mirror
    circuit_breakers:
      thresholds: [{max_connections: 4294967295, max_pending_requests: 1024, max_requests: 1024, max_retries: 1024}]
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: other}
    metadata: {filter_metadata: {steerway: {service: other}}}
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 0
      max_ejection_percent: 100
    per_connection_buffer_high_watermark_timeout: 0.100s
    per_connection_buffer_limit_bytes: 4194304
    type: EDS
    typed_extension_protocol_options:
      envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
        "@type": /envoy.extensions.upstreams.http.v3.HttpProtocolOptions
        common_http_protocol_options: {idle_timeout: 4s, max_headers_count: 1000, max_stream_duration: 60s}
        explicit_http_config: {http_protocol_options: {}}
    upstream_bind_config: {socket_options: [{name: "18", int_value: "1000", level: "6"}]}
  Cluster web:
    $defaults: eds cluster service buffer no-limits least-request panic outliers to-http1
    alt_stat_name: web
    connect_timeout: 1.800s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: web.example.com}, san_type: DNS}]}
            validation_context_sds_secret_config: {name: web/ca, sds_config: {$defaults: ads}}
          tls_certificate_sds_secret_configs: [{name: web/identity, sds_config: {$defaults: ads}}]
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: web.example.com
  Secret edge/0.0.0.0:443:
    tls_certificate:
      certificate_chain: {inline_string: (PEM shop.crt bb682a13)}
      private_key: {inline_string: (PEM shop.key fc5d7e62)}
  Secret web/ca: {validation_context: {trusted_ca: {inline_string: (PEM ca.crt a62628b4)}}}
  Secret web/identity:
    tls_certificate:
      certificate_chain: {inline_string: (PEM client.crt f046dfdf)}
      private_key: {inline_string: (PEM client.key 71448128)}
Envoy inner:
  Listener inner/127.0.0.1:80:
    $defaults: listener
    address: {socket_address: {address: 127.0.0.1, port_value: 80}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 127.0.0.1:80}
              stat_prefix: inner_127_0_0_1_80
  RouteConfiguration inner/127.0.0.1:80:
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
    $defaults: eds cluster service buffer no-limits least-request panic outliers to-http1
    alt_stat_name: web
    connect_timeout: 1.800s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: web.example.com}, san_type: DNS}]}
            validation_context_sds_secret_config: {name: web/ca, sds_config: {$defaults: ads}}
          tls_certificate_sds_secret_configs: [{name: web/identity, sds_config: {$defaults: ads}}]
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: web.example.com
  Secret web/ca: {validation_context: {trusted_ca: {inline_string: (PEM ca.crt a62628b4)}}}
  Secret web/identity:
    tls_certificate:
      certificate_chain: {inline_string: (PEM client.crt f046dfdf)}
      private_key: {inline_string: (PEM client.key 71448128)}
gRPC:
  Listener other: {$defaults: api-listener}
  Listener web: {$defaults: api-listener}
  RouteConfiguration other: {$defaults: to-itself}
  RouteConfiguration web: {$defaults: to-itself}
  Cluster other: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web:
    $defaults: eds grpc-limit reports-load round-robin
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          tls_certificate_provider_instance: {instance_name: default}
          validation_context:
            ca_certificate_provider_instance: {instance_name: default}
            match_subject_alt_names: [{exact: web.example.com}]
        sni: web.example.com
  ClusterLoadAssignment other: {}
  ClusterLoadAssignment web: {}
--- # step 2
Envoy edge:
  RouteConfiguration edge/0.0.0.0:443:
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
        routes: [{name: route/0, match: {prefix: /}, route: {$defaults: http-route, cluster: other}}]
  Cluster other:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: other
  Secret edge/0.0.0.0:443:
    tls_certificate:
      certificate_chain: {inline_string: (PEM blog.crt e20816a6)}
      private_key: {inline_string: (PEM blog.key c73fc10d)}
  Runtime shared: {}
  Listener edge/0.0.0.0:5432: (removed)
  TypedExtensionConfig edge/0.0.0.0:5432: (removed)
  Cluster other (mirror): (removed)
  Cluster web: (removed)
  Secret web/ca: (removed)
  Secret web/identity: (removed)
Envoy inner:
  Runtime shared: {}
--- # step 3
Envoy inner:
  Listener inner/127.0.0.1:80: (removed)
  RouteConfiguration inner/127.0.0.1:80: (removed)
  Cluster web: (removed)
  Secret web/ca: (removed)
  Secret web/identity: (removed)
  Runtime shared: (removed)
--- # step 4
Envoy edge:
  Listener edge/0.0.0.0:443: (removed)
  RouteConfiguration edge/0.0.0.0:443: (removed)
  Cluster other: (removed)
  Secret edge/0.0.0.0:443: (removed)
  Runtime shared: (removed)
gRPC:
  Listener other: (removed)
  Listener web: (removed)
  RouteConfiguration other: (removed)
  RouteConfiguration web: (removed)
  Cluster other: (removed)
  Cluster web: (removed)
  ClusterLoadAssignment other: (removed)
  ClusterLoadAssignment web: (removed)
