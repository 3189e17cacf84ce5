Envoy default/edge:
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
            on_no_match:
              action:
                name: route
                typed_config: {"@type": /envoy.extensions.filters.udp.udp_proxy.v3.Route, cluster: (no backend)}
          stat_prefix: default_edge_udp_0_0_0_0_53
          upstream_socket_config: {max_rx_datagram_size: "9000"}
    udp_listener_config: {downstream_socket_config: {max_rx_datagram_size: "9000"}}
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
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
  identities: [steerway://gateway/default/edge/uid-edge]
gRPC:
  Listener edge-steerway.default.svc.cluster.local:53/udp: {$defaults: api-listener}
  Listener edge-steerway.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration edge-steerway.default.svc.cluster.local:53/udp: {$defaults: to-itself}
  RouteConfiguration edge-steerway.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster edge-steerway.default.svc.cluster.local:53/udp: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster edge-steerway.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment edge-steerway.default.svc.cluster.local:53/udp: {}
  ClusterLoadAssignment edge-steerway.default.svc.cluster.local:80: {}
--- # step 3
gRPC:
  ClusterLoadAssignment edge-steerway.default.svc.cluster.local:53/udp:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 53}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment edge-steerway.default.svc.cluster.local:80:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
--- # step 4
Envoy default/edge:
  Listener default/edge/0.0.0.0:80: (removed)
  Listener default/edge/udp/0.0.0.0:53: (removed)
  RouteConfiguration default/edge/0.0.0.0:80: (removed)
  identities: (removed)
gRPC:
  Listener edge-steerway.default.svc.cluster.local:53/udp: (removed)
  Listener edge-steerway.default.svc.cluster.local:80: (removed)
  RouteConfiguration edge-steerway.default.svc.cluster.local:53/udp: (removed)
  RouteConfiguration edge-steerway.default.svc.cluster.local:80: (removed)
  Cluster edge-steerway.default.svc.cluster.local:53/udp: (removed)
  Cluster edge-steerway.default.svc.cluster.local:80: (removed)
  ClusterLoadAssignment edge-steerway.default.svc.cluster.local:53/udp: (removed)
  ClusterLoadAssignment edge-steerway.default.svc.cluster.local:80: (removed)
