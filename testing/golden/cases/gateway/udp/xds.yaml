Envoy default/edge:
  Listener default/edge/0.0.0.0:53:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 53}}
    filter_chains: [{filters: [{$defaults: ecds, name: default/edge/0.0.0.0:53}]}]
  Listener default/edge/udp/0.0.0.0:53:
    address: {socket_address: {address: 0.0.0.0, port_value: 53, protocol: UDP}}
    listener_filters:
      - name: envoy.filters.udp_listener.udp_proxy
        typed_config:
          "@type": /envoy.extensions.filters.udp.udp_proxy.v3.UdpProxyConfig
          access_log:
            - name: envoy.access_loggers.stdout
              typed_config:
                "@type": /envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                log_format:
                  json_format:
                    backend: "%UPSTREAM_HOST%"
                    bytes_received: "%DYNAMIC_METADATA(udp.proxy.session:bytes_received)%"
                    bytes_sent: "%DYNAMIC_METADATA(udp.proxy.session:bytes_sent)%"
                    client: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
                    duration_ms: "%DURATION%"
                    protocol: UDP
                    service: "%DYNAMIC_METADATA(udp.proxy.session:cluster_name)%"
                    time: "%START_TIME%"
          hash_policies: [{source_ip: true}]
          idle_timeout: 60s
          matcher:
            matcher_list:
              matchers:
                - on_match:
                    action:
                      name: route
                      typed_config:
                        "@type": /envoy.extensions.filters.udp.udp_proxy.v3.Route
                        cluster: dns.default.svc.cluster.local:53/udp (udp)
                  predicate:
                    single_predicate:
                      custom_match:
                        name: envoy.matching.matchers.consistent_hashing
                        typed_config:
                          "@type": /envoy.extensions.matching.input_matchers.consistent_hashing.v3.ConsistentHashing
                          modulo: 1000000
                          threshold: 250000
                      input:
                        name: envoy.matching.inputs.source_port
                        typed_config: {"@type": /envoy.extensions.matching.common_inputs.network.v3.SourcePortInput}
            on_no_match:
              action:
                name: route
                typed_config: {"@type": /envoy.extensions.filters.udp.udp_proxy.v3.Route, cluster: (no backend)}
          stat_prefix: default_edge_udp_0_0_0_0_53
          upstream_socket_config: {max_rx_datagram_size: "9000"}
    udp_listener_config: {downstream_socket_config: {max_rx_datagram_size: "9000"}}
  Listener default/edge/udp/0.0.0.0:54:
    address: {socket_address: {address: 0.0.0.0, port_value: 54, protocol: UDP}}
    listener_filters:
      - name: envoy.filters.udp_listener.udp_proxy
        typed_config:
          "@type": /envoy.extensions.filters.udp.udp_proxy.v3.UdpProxyConfig
          access_log:
            - name: envoy.access_loggers.stdout
              typed_config:
                "@type": /envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                log_format:
                  json_format:
                    backend: "%UPSTREAM_HOST%"
                    bytes_received: "%DYNAMIC_METADATA(udp.proxy.session:bytes_received)%"
                    bytes_sent: "%DYNAMIC_METADATA(udp.proxy.session:bytes_sent)%"
                    client: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
                    duration_ms: "%DURATION%"
                    protocol: UDP
                    service: "%DYNAMIC_METADATA(udp.proxy.session:cluster_name)%"
                    time: "%START_TIME%"
          hash_policies: [{source_ip: true}]
          idle_timeout: 60s
          matcher:
            on_no_match:
              action:
                name: route
                typed_config: {"@type": /envoy.extensions.filters.udp.udp_proxy.v3.Route, cluster: (no backend)}
          stat_prefix: default_edge_udp_0_0_0_0_54
          upstream_socket_config: {max_rx_datagram_size: "9000"}
    udp_listener_config: {downstream_socket_config: {max_rx_datagram_size: "9000"}}
  Listener default/edge/udp/0.0.0.0:56:
    address: {socket_address: {address: 0.0.0.0, port_value: 56, protocol: UDP}}
    listener_filters:
      - name: envoy.filters.udp_listener.udp_proxy
        typed_config:
          "@type": /envoy.extensions.filters.udp.udp_proxy.v3.UdpProxyConfig
          access_log:
            - name: envoy.access_loggers.stdout
              typed_config:
                "@type": /envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                log_format:
                  json_format:
                    backend: "%UPSTREAM_HOST%"
                    bytes_received: "%DYNAMIC_METADATA(udp.proxy.session:bytes_received)%"
                    bytes_sent: "%DYNAMIC_METADATA(udp.proxy.session:bytes_sent)%"
                    client: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
                    duration_ms: "%DURATION%"
                    protocol: UDP
                    service: "%DYNAMIC_METADATA(udp.proxy.session:cluster_name)%"
                    time: "%START_TIME%"
          hash_policies: [{source_ip: true}]
          idle_timeout: 60s
          matcher:
            on_no_match:
              action:
                name: route
                typed_config: {"@type": /envoy.extensions.filters.udp.udp_proxy.v3.Route, cluster: (no backend)}
          stat_prefix: default_edge_udp_0_0_0_0_56
          upstream_socket_config: {max_rx_datagram_size: "9000"}
    udp_listener_config: {downstream_socket_config: {max_rx_datagram_size: "9000"}}
  TypedExtensionConfig default/edge/0.0.0.0:53:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: (no backend), stat_prefix: default_edge_0_0_0_0_53}
  Cluster dns.default.svc.cluster.local:53/udp:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: dns_default_svc_cluster_local_53/udp
  Cluster dns.default.svc.cluster.local:53/udp (udp):
    alt_stat_name: dns_default_svc_cluster_local_53/udp/udp
    circuit_breakers: {thresholds: [{max_connections: 16384}]}
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: dns.default.svc.cluster.local:53/udp}
    ignore_health_on_host_removal: true
    metadata: {filter_metadata: {steerway: {service: dns.default.svc.cluster.local:53/udp}}}
    type: EDS
  Cluster dns.default.svc.cluster.local:56/udp:
    $defaults: eds cluster service buffer no-limits least-request panic outliers to-http1
    alt_stat_name: dns_default_svc_cluster_local_56/udp
    connect_timeout: 1.800s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          combined_validation_context:
            default_validation_context: {match_typed_subject_alt_names: [{matcher: {exact: dns.example.com}, san_type: DNS}]}
            validation_context_sds_secret_config: {name: dns.default.svc.cluster.local:56/udp/ca, sds_config: {$defaults: ads}}
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        sni: dns.example.com
  Cluster dns.default.svc.cluster.local:56/udp (udp):
    alt_stat_name: dns_default_svc_cluster_local_56/udp/udp
    circuit_breakers: {thresholds: [{max_connections: 16384}]}
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: dns.default.svc.cluster.local:56/udp}
    ignore_health_on_host_removal: true
    metadata: {filter_metadata: {steerway: {service: dns.default.svc.cluster.local:56/udp}}}
    type: EDS
  Secret dns.default.svc.cluster.local:56/udp/ca: {validation_context: {trusted_ca: {inline_string: (PEM ca.crt a62628b4)}}}
  identities: [steerway://gateway/default/edge/uid-edge]
gRPC:
  Listener dns.default.svc.cluster.local:53: {$defaults: api-listener}
  Listener dns.default.svc.cluster.local:53/udp: {$defaults: api-listener}
  Listener dns.default.svc.cluster.local:56/udp: {$defaults: api-listener}
  Listener dns.default.svc.cluster.local:9153: {$defaults: api-listener}
  RouteConfiguration dns.default.svc.cluster.local:53: {$defaults: to-itself}
  RouteConfiguration dns.default.svc.cluster.local:53/udp: {$defaults: to-itself}
  RouteConfiguration dns.default.svc.cluster.local:56/udp: {$defaults: to-itself}
  RouteConfiguration dns.default.svc.cluster.local:9153: {$defaults: to-itself}
  Cluster dns.default.svc.cluster.local:53: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster dns.default.svc.cluster.local:53/udp: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster dns.default.svc.cluster.local:56/udp:
    $defaults: eds grpc-limit reports-load round-robin
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          validation_context:
            ca_certificate_provider_instance: {instance_name: default}
            match_subject_alt_names: [{exact: dns.example.com}]
        sni: dns.example.com
  Cluster dns.default.svc.cluster.local:9153: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment dns.default.svc.cluster.local:53:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 1053}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment dns.default.svc.cluster.local:53/udp:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 2053}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment dns.default.svc.cluster.local:56/udp:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 56}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment dns.default.svc.cluster.local:9153:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 9153}}}}]
        load_balancing_weight: 1
        locality: {}
