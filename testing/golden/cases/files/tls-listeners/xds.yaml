Envoy edge:
  Listener edge/0.0.0.0:443:
    $defaults: listener tls-inspector
    address: {socket_address: {address: 0.0.0.0, port_value: 443}}
    filter_chains:
      - filter_chain_match: {server_names: [shop.example.com]}
        filters: [{$defaults: ecds, name: edge/0.0.0.0:443/shop.example.com}]
      - filter_chain_match: {server_names: ["*.example.com"]}
        filters: [{$defaults: ecds, name: "edge/0.0.0.0:443/*.example.com"}]
      - {filter_chain_match: {server_names: [example.org]}, filters: [{$defaults: ecds, name: edge/0.0.0.0:443/example.org}]}
      - {filters: [{$defaults: ecds, name: edge/0.0.0.0:443}]}
  Listener edge/0.0.0.0:8443:
    $defaults: listener tls-inspector
    address: {socket_address: {address: 0.0.0.0, port_value: 8443}}
    filter_chains:
      - filter_chain_match: {server_names: [secure.example.com]}
        filters: [{$defaults: ecds, name: edge/0.0.0.0:8443/secure.example.com}]
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context: {tls_certificate_sds_secret_configs: [{name: edge/0.0.0.0:8443, sds_config: {$defaults: ads}}]}
        transport_socket_connect_timeout: 10s
      - filters: [{$defaults: ecds, name: edge/0.0.0.0:8443}]
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context: {tls_certificate_sds_secret_configs: [{name: edge/0.0.0.0:8443, sds_config: {$defaults: ads}}]}
        transport_socket_connect_timeout: 10s
  TypedExtensionConfig edge/0.0.0.0:443:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: secure/tcp, stat_prefix: edge_0_0_0_0_443}
  "TypedExtensionConfig edge/0.0.0.0:443/*.example.com":
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: shop, stat_prefix: edge_0_0_0_0_443}
  TypedExtensionConfig edge/0.0.0.0:443/example.org:
    typed_config:
      $defaults: tcp-log tcp-proxy
      stat_prefix: edge_0_0_0_0_443
      weighted_clusters: {clusters: [{name: secure/tcp, weight: 1}, {name: shop, weight: 3}]}
  TypedExtensionConfig edge/0.0.0.0:443/shop.example.com:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: shop, stat_prefix: edge_0_0_0_0_443}
  TypedExtensionConfig edge/0.0.0.0:8443:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: shop, stat_prefix: edge_0_0_0_0_8443}
  TypedExtensionConfig edge/0.0.0.0:8443/secure.example.com:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: secure, stat_prefix: edge_0_0_0_0_8443}
  Cluster secure:
    $defaults: eds cluster service buffer no-limits least-request to-http1
    alt_stat_name: secure
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    connect_timeout: 1.800s
    health_checks:
      - healthy_threshold: 1
        http_health_check: {host: secure, path: /healthz}
        interval: 5s
        interval_jitter_percent: 10
        no_traffic_interval: 5s
        timeout: 2s
        unhealthy_threshold: 2
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 49
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: secure.example.com}, san_type: DNS}]}
            validation_context_sds_secret_config: {name: secure/ca, sds_config: {$defaults: ads}}
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: secure.example.com
  Cluster secure/tcp:
    $defaults: cluster buffer no-limits plaintext least-request to-http1
    alt_stat_name: secure/tcp
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: secure}
    health_checks:
      - healthy_threshold: 1
        interval: 5s
        interval_jitter_percent: 10
        no_traffic_interval: 5s
        tcp_health_check: {}
        timeout: 2s
        unhealthy_threshold: 2
    metadata: {filter_metadata: {steerway: {service: secure}}}
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 49
    type: EDS
  Cluster shop:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic to-http1
    alt_stat_name: shop
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 100
  Secret edge/0.0.0.0:8443:
    tls_certificate:
      certificate_chain: {inline_string: (PEM wildcard.crt a4bf5029)}
      private_key: {inline_string: (PEM wildcard.key f1f7c138)}
  Secret secure/ca: {validation_context: {trusted_ca: {inline_string: (PEM ca.crt a62628b4)}}}
gRPC:
  Listener secure: {$defaults: api-listener}
  Listener shop: {$defaults: api-listener}
  RouteConfiguration secure: {$defaults: to-itself}
  RouteConfiguration shop: {$defaults: to-itself}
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
  Cluster shop: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment secure: {}
  ClusterLoadAssignment shop: {}
