Envoy edge:
  Listener edge/0.0.0.0:5432:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 5432}}
    filter_chains: [{filters: [{$defaults: ecds, name: edge/0.0.0.0:5432}]}]
  Listener edge/127.0.0.1:5433:
    $defaults: listener
    address: {socket_address: {address: 127.0.0.1, port_value: 5433}}
    filter_chains:
      - filters: [{$defaults: ecds, name: edge/127.0.0.1:5433}]
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context: {tls_certificate_sds_secret_configs: [{name: edge/127.0.0.1:5433, sds_config: {$defaults: ads}}]}
        transport_socket_connect_timeout: 10s
  "Listener edge/[::]:5432":
    $defaults: listener
    address: {socket_address: {address: "::", port_value: 5432}}
    filter_chains: [{filters: [{$defaults: ecds, name: "edge/[::]:5432"}]}]
  TypedExtensionConfig edge/0.0.0.0:5432:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: db, stat_prefix: edge_0_0_0_0_5432}
  TypedExtensionConfig edge/127.0.0.1:5433:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: db, stat_prefix: edge_127_0_0_1_5433}
  "TypedExtensionConfig edge/[::]:5432":
    typed_config:
      $defaults: tcp-log tcp-proxy
      stat_prefix: "edge_[__]_5432"
      weighted_clusters: {clusters: [{name: db, weight: 90}, {name: db-next, weight: 10}]}
  Cluster db:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic to-http1
    alt_stat_name: db
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 100
  Cluster db-next:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic to-http1
    alt_stat_name: db-next
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 100
  Cluster web:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic to-http1
    alt_stat_name: web
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 100
  Secret edge/127.0.0.1:5433:
    tls_certificate:
      certificate_chain: {inline_string: (PEM shop.crt bb682a13)}
      private_key: {inline_string: (PEM shop.key fc5d7e62)}
gRPC:
  Listener db: {$defaults: api-listener}
  Listener db-next: {$defaults: api-listener}
  Listener web: {$defaults: api-listener}
  RouteConfiguration db: {$defaults: to-itself}
  RouteConfiguration db-next: {$defaults: to-itself}
  RouteConfiguration web: {$defaults: to-itself}
  Cluster db: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster db-next: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment db: {}
  ClusterLoadAssignment db-next: {}
  ClusterLoadAssignment web: {}
