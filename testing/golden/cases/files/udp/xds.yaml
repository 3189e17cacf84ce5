Envoy edge:
  Listener edge/0.0.0.0:53:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 53}}
    filter_chains: [{filters: [{$defaults: ecds, name: edge/0.0.0.0:53}]}]
  Listener edge/udp/0.0.0.0:53:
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
          idle_timeout: 5s
          matcher:
            on_no_match:
              action: {name: route, typed_config: {"@type": /envoy.extensions.filters.udp.udp_proxy.v3.Route, cluster: dns (udp)}}
          stat_prefix: edge_udp_0_0_0_0_53
          upstream_socket_config: {max_rx_datagram_size: "9000"}
    udp_listener_config: {downstream_socket_config: {max_rx_datagram_size: "9000"}}
  Listener edge/udp/0.0.0.0:7777:
    address: {socket_address: {address: 0.0.0.0, port_value: 7777, protocol: UDP}}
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
                      typed_config: {"@type": /envoy.extensions.filters.udp.udp_proxy.v3.Route, cluster: game (udp)}
                  predicate:
                    single_predicate:
                      custom_match:
                        name: envoy.matching.matchers.consistent_hashing
                        typed_config:
                          "@type": /envoy.extensions.matching.input_matchers.consistent_hashing.v3.ConsistentHashing
                          modulo: 1000000
                          threshold: 100000
                      input:
                        name: envoy.matching.inputs.source_port
                        typed_config: {"@type": /envoy.extensions.matching.common_inputs.network.v3.SourcePortInput}
            on_no_match:
              action:
                name: route
                typed_config: {"@type": /envoy.extensions.filters.udp.udp_proxy.v3.Route, cluster: game-next (udp)}
          stat_prefix: edge_udp_0_0_0_0_7777
          upstream_socket_config: {max_rx_datagram_size: "9000"}
    udp_listener_config: {downstream_socket_config: {max_rx_datagram_size: "9000"}}
  TypedExtensionConfig edge/0.0.0.0:53: {typed_config: {$defaults: tcp-log tcp-proxy, cluster: dns, stat_prefix: edge_0_0_0_0_53}}
  Cluster dns:
    $defaults: eds cluster service buffer no-limits plaintext least-request to-http1
    alt_stat_name: dns
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    health_checks:
      - healthy_threshold: 1
        interval: 5s
        interval_jitter_percent: 10
        no_traffic_interval: 5s
        tcp_health_check: {}
        timeout: 2s
        unhealthy_threshold: 2
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 49
  Cluster dns (udp):
    alt_stat_name: dns/udp
    circuit_breakers: {thresholds: [{max_connections: 16384}]}
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: dns}
    health_checks:
      - healthy_threshold: 1
        interval: 5s
        interval_jitter_percent: 10
        no_traffic_interval: 5s
        tcp_health_check: {}
        timeout: 2s
        unhealthy_threshold: 2
    ignore_health_on_host_removal: true
    metadata: {filter_metadata: {steerway: {service: dns}}}
    type: EDS
  Cluster game:
    $defaults: eds cluster service buffer plaintext panic to-http1
    alt_stat_name: game
    circuit_breakers:
      thresholds: [{max_connections: 4294967295, max_pending_requests: 500, max_requests: 500, max_retries: 500}]
    lb_policy: RING_HASH
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 3
      enforcing_consecutive_5xx: 0
      max_ejection_percent: 100
  Cluster game (udp):
    alt_stat_name: game/udp
    circuit_breakers: {thresholds: [{max_connections: 500}]}
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: game}
    ignore_health_on_host_removal: true
    lb_policy: RING_HASH
    metadata: {filter_metadata: {steerway: {service: game}}}
    type: EDS
  Cluster game-next:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: game-next
  Cluster game-next (udp):
    alt_stat_name: game-next/udp
    circuit_breakers: {thresholds: [{max_connections: 16384}]}
    common_lb_config: {healthy_panic_threshold: {}, update_merge_window: 0s}
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: game-next}
    ignore_health_on_host_removal: true
    metadata: {filter_metadata: {steerway: {service: game-next}}}
    type: EDS
gRPC:
  Listener dns: {$defaults: api-listener}
  Listener game: {$defaults: api-listener}
  Listener game-next: {$defaults: api-listener}
  RouteConfiguration dns: {$defaults: to-itself}
  RouteConfiguration game:
    virtual_hosts:
      - name: game
        domains: ["*"]
        routes: [{match: {prefix: /}, route: {cluster: game, hash_policy: [{connection_properties: {source_ip: true}}]}}]
  RouteConfiguration game-next: {$defaults: to-itself}
  Cluster dns: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster game:
    $defaults: eds reports-load
    circuit_breakers: {thresholds: [{max_requests: 500}]}
    load_balancing_policy:
      policies:
        - typed_extension_config:
            name: envoy.load_balancing_policies.ring_hash
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.ring_hash.v3.RingHash, hash_function: XX_HASH}
        - typed_extension_config:
            name: envoy.load_balancing_policies.round_robin
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin}
  Cluster game-next: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment dns:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 53}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment game:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 7777}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment game-next:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.3, port_value: 7777}}}}]
        load_balancing_weight: 1
        locality: {}
