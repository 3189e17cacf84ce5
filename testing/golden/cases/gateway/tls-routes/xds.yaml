Envoy default/edge:
  Listener default/edge/0.0.0.0:443:
    $defaults: listener tls-inspector
    address: {socket_address: {address: 0.0.0.0, port_value: 443}}
    filter_chains:
      - filter_chain_match: {server_names: [db.example.com]}
        filters: [{$defaults: ecds, name: default/edge/0.0.0.0:443/db.example.com}]
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              tls_certificate_sds_secret_configs: [{name: default/edge/0.0.0.0:443/default/tls, sds_config: {$defaults: ads}}]
        transport_socket_connect_timeout: 10s
      - filter_chain_match: {server_names: ["*.example.com"]}
        filters: [{$defaults: ecds, name: "default/edge/0.0.0.0:443/*.example.com"}]
      - filter_chain_match: {server_names: [blog.example.com]}
        filters: [{$defaults: ecds, name: default/edge/0.0.0.0:443/blog.example.com}]
      - filter_chain_match: {server_names: [closed.example.com]}
        filters: [{$defaults: ecds, name: default/edge/0.0.0.0:443/closed.example.com}]
      - filter_chain_match: {server_names: [shop.example.com]}
        filters: [{$defaults: ecds, name: default/edge/0.0.0.0:443/shop.example.com}]
  "TypedExtensionConfig default/edge/0.0.0.0:443/*.example.com":
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: (no backend), stat_prefix: default_edge_0_0_0_0_443}
  TypedExtensionConfig default/edge/0.0.0.0:443/blog.example.com:
    typed_config:
      $defaults: tcp-log tcp-proxy
      stat_prefix: default_edge_0_0_0_0_443
      weighted_clusters: {clusters: [{name: web.default.svc.cluster.local:2, weight: 3}, {name: (no backend), weight: 1}]}
  TypedExtensionConfig default/edge/0.0.0.0:443/closed.example.com:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: (no backend), stat_prefix: default_edge_0_0_0_0_443}
  TypedExtensionConfig default/edge/0.0.0.0:443/db.example.com:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: web.default.svc.cluster.local:1, stat_prefix: default_edge_0_0_0_0_443}
  TypedExtensionConfig default/edge/0.0.0.0:443/shop.example.com:
    typed_config:
      $defaults: tcp-log tcp-proxy
      cluster: web.default.svc.cluster.local:1/tcp
      stat_prefix: default_edge_0_0_0_0_443
  Cluster web.default.svc.cluster.local:1:
    $defaults: eds cluster service buffer no-limits least-request panic to-http1
    alt_stat_name: web_default_svc_cluster_local_1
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
        common_tls_context: {tls_params: {tls_maximum_protocol_version: TLSv1_3}}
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
    $defaults: eds cluster service buffer no-limits plaintext least-request panic to-http1
    alt_stat_name: web_default_svc_cluster_local_2
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 100
  Secret default/edge/0.0.0.0:443/default/tls:
    tls_certificate:
      certificate_chain: {inline_string: (PEM wildcard.crt a4bf5029)}
      private_key: {inline_string: (PEM wildcard.key f1f7c138)}
  identities: [steerway://gateway/default/edge/uid-edge]
gRPC:
  Listener web.default.svc.cluster.local:1: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:2: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:1: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:2: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:1:
    $defaults: eds grpc-limit reports-load round-robin
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context: {validation_context: {ca_certificate_provider_instance: {instance_name: default}}}
  Cluster web.default.svc.cluster.local:2: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:1: {}
  ClusterLoadAssignment web.default.svc.cluster.local:2: {}
