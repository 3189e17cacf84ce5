Envoy default/edge:
  Listener default/edge/0.0.0.0:5432:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 5432}}
    filter_chains: [{filters: [{$defaults: ecds, name: default/edge/0.0.0.0:5432}]}]
  Listener default/edge/0.0.0.0:5433:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 5433}}
    filter_chains: [{filters: [{$defaults: ecds, name: default/edge/0.0.0.0:5433}]}]
  TypedExtensionConfig default/edge/0.0.0.0:5432:
    typed_config:
      $defaults: tcp-log tcp-proxy
      stat_prefix: default_edge_0_0_0_0_5432
      weighted_clusters:
        clusters: [{name: db.default.svc.cluster.local:1, weight: 3}, {name: db.default.svc.cluster.local:2/tcp, weight: 1}]
  TypedExtensionConfig default/edge/0.0.0.0:5433:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: (no backend), stat_prefix: default_edge_0_0_0_0_5433}
  Cluster db.default.svc.cluster.local:1:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic to-http1
    alt_stat_name: db_default_svc_cluster_local_1
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 100
  Cluster db.default.svc.cluster.local:2:
    $defaults: eds cluster service buffer no-limits least-request panic outliers to-http1
    alt_stat_name: db_default_svc_cluster_local_2
    connect_timeout: 1.800s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context: {tls_params: {tls_maximum_protocol_version: TLSv1_3}}
  Cluster db.default.svc.cluster.local:2/tcp:
    $defaults: cluster buffer no-limits plaintext least-request panic to-http1
    alt_stat_name: db_default_svc_cluster_local_2/tcp
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: db.default.svc.cluster.local:2}
    metadata: {filter_metadata: {steerway: {service: db.default.svc.cluster.local:2}}}
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 100
    type: EDS
  identities: [steerway://gateway/default/edge/uid-edge]
gRPC:
  Listener db.default.svc.cluster.local:1: {$defaults: api-listener}
  Listener db.default.svc.cluster.local:2: {$defaults: api-listener}
  RouteConfiguration db.default.svc.cluster.local:1: {$defaults: to-itself}
  RouteConfiguration db.default.svc.cluster.local:2: {$defaults: to-itself}
  Cluster db.default.svc.cluster.local:1: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster db.default.svc.cluster.local:2:
    $defaults: eds grpc-limit reports-load round-robin
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context: {validation_context: {ca_certificate_provider_instance: {instance_name: default}}}
  ClusterLoadAssignment db.default.svc.cluster.local:1: {}
  ClusterLoadAssignment db.default.svc.cluster.local:2: {}
--- # step 2
Envoy default/edge:
  TypedExtensionConfig default/edge/0.0.0.0:5432:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: db.default.svc.cluster.local:1, stat_prefix: default_edge_0_0_0_0_5432}
  Cluster db.default.svc.cluster.local:2: (removed)
  Cluster db.default.svc.cluster.local:2/tcp: (removed)
