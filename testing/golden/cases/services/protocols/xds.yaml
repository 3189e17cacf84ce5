Envoy ingress:
  Listener ingress/0.0.0.0:8080:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 8080}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:8080}
              stat_prefix: ingress_0_0_0_0_8080
  RouteConfiguration ingress/0.0.0.0:8080:
    $defaults: route-table
    typed_per_filter_config:
      steerway.attempt:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 509d9b53)}
      steerway.request:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 4e9d035a)}
      steerway.script:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script b9c0c461)}
    virtual_hosts:
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        routes:
          - name: ingress/default/web
            match: {path: /10}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:10}
          - name: ingress/default/web
            match: {path: /11}
            metadata: {filter_metadata: {steerway.request: {index: 1.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:11}
          - name: ingress/default/web
            match: {path: /12}
            metadata: {filter_metadata: {steerway.request: {index: 2.0}}}
            route: {$defaults: grpc-route, cluster: web.default.svc.cluster.local:12}
          - name: ingress/default/web
            match: {path: /13}
            metadata: {filter_metadata: {steerway.request: {index: 3.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:13}
          - name: ingress/default/web
            match: {path: /14}
            metadata: {filter_metadata: {steerway.request: {index: 4.0}}}
            route: {$defaults: grpc-route, cluster: web.default.svc.cluster.local:14}
          - name: ingress/default/web
            match: {path: /15}
            metadata: {filter_metadata: {steerway.request: {index: 5.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:15}
          - name: ingress/default/web
            match: {path: /1}
            metadata: {filter_metadata: {steerway.request: {index: 6.0}}}
            route: {$defaults: grpc-route, cluster: web.default.svc.cluster.local:1}
          - name: ingress/default/web
            match: {path: /2}
            metadata: {filter_metadata: {steerway.request: {index: 7.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:2}
          - name: ingress/default/web
            match: {path: /3}
            metadata: {filter_metadata: {steerway.request: {index: 8.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:3}
          - name: ingress/default/web
            match: {path: /4}
            metadata: {filter_metadata: {steerway.request: {index: 9.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:4}
          - name: ingress/default/web
            match: {path: /5}
            metadata: {filter_metadata: {steerway.request: {index: 10.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:5}
          - name: ingress/default/web
            match: {path: /6}
            metadata: {filter_metadata: {steerway.request: {index: 11.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:6}
          - name: ingress/default/web
            match: {path: /7}
            metadata: {filter_metadata: {steerway.request: {index: 12.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:7}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
  Cluster web.default.svc.cluster.local:1:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http2
    alt_stat_name: web_default_svc_cluster_local_1
  Cluster web.default.svc.cluster.local:10:
    $defaults: eds cluster service buffer no-limits least-request panic outliers to-http2
    alt_stat_name: web_default_svc_cluster_local_10
    connect_timeout: 1.800s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context: {alpn_protocols: [h2], tls_params: {tls_maximum_protocol_version: TLSv1_3}}
  Cluster web.default.svc.cluster.local:11:
    $defaults: eds cluster service buffer no-limits least-request panic outliers to-http2
    alt_stat_name: web_default_svc_cluster_local_11
    connect_timeout: 1.800s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context: {alpn_protocols: [h2], tls_params: {tls_maximum_protocol_version: TLSv1_3}}
  Cluster web.default.svc.cluster.local:12:
    $defaults: eds cluster service buffer no-limits least-request panic outliers to-http2
    alt_stat_name: web_default_svc_cluster_local_12
    connect_timeout: 1.800s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context: {alpn_protocols: [h2], tls_params: {tls_maximum_protocol_version: TLSv1_3}}
  Cluster web.default.svc.cluster.local:13:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http2
    alt_stat_name: web_default_svc_cluster_local_13
  Cluster web.default.svc.cluster.local:14:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http2
    alt_stat_name: web_default_svc_cluster_local_14
  Cluster web.default.svc.cluster.local:15:
    $defaults: eds cluster service buffer no-limits least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_15
    connect_timeout: 1.800s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context: {tls_params: {tls_maximum_protocol_version: TLSv1_3}}
  Cluster web.default.svc.cluster.local:2:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http2
    alt_stat_name: web_default_svc_cluster_local_2
  Cluster web.default.svc.cluster.local:3:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http2
    alt_stat_name: web_default_svc_cluster_local_3
  Cluster web.default.svc.cluster.local:4:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http2
    alt_stat_name: web_default_svc_cluster_local_4
  Cluster web.default.svc.cluster.local:5:
    $defaults: eds cluster service buffer no-limits least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_5
    connect_timeout: 1.800s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context: {tls_params: {tls_maximum_protocol_version: TLSv1_3}}
  Cluster web.default.svc.cluster.local:6:
    $defaults: eds cluster service buffer no-limits least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_6
    connect_timeout: 1.800s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context: {tls_params: {tls_maximum_protocol_version: TLSv1_3}}
  Cluster web.default.svc.cluster.local:7:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_7
gRPC:
  Listener web.default.svc.cluster.local:1: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:10: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:11: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:12: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:13: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:14: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:15: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:2: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:3: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:4: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:5: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:6: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:7: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:1: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:10: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:11: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:12: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:13: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:14: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:15: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:2: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:3: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:4: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:5: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:6: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:7: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:1: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.default.svc.cluster.local:10:
    $defaults: eds grpc-limit reports-load round-robin
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context: {validation_context: {ca_certificate_provider_instance: {instance_name: default}}}
  Cluster web.default.svc.cluster.local:11:
    $defaults: eds grpc-limit reports-load round-robin
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context: {validation_context: {ca_certificate_provider_instance: {instance_name: default}}}
  Cluster web.default.svc.cluster.local:12:
    $defaults: eds grpc-limit reports-load round-robin
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context: {validation_context: {ca_certificate_provider_instance: {instance_name: default}}}
  Cluster web.default.svc.cluster.local:13: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.default.svc.cluster.local:14: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.default.svc.cluster.local:15:
    $defaults: eds grpc-limit reports-load round-robin
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context: {validation_context: {ca_certificate_provider_instance: {instance_name: default}}}
  Cluster web.default.svc.cluster.local:2: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.default.svc.cluster.local:3: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.default.svc.cluster.local:4: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.default.svc.cluster.local:5:
    $defaults: eds grpc-limit reports-load round-robin
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context: {validation_context: {ca_certificate_provider_instance: {instance_name: default}}}
  Cluster web.default.svc.cluster.local:6:
    $defaults: eds grpc-limit reports-load round-robin
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context: {validation_context: {ca_certificate_provider_instance: {instance_name: default}}}
  Cluster web.default.svc.cluster.local:7: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:1: {}
  ClusterLoadAssignment web.default.svc.cluster.local:10: {}
  ClusterLoadAssignment web.default.svc.cluster.local:11: {}
  ClusterLoadAssignment web.default.svc.cluster.local:12: {}
  ClusterLoadAssignment web.default.svc.cluster.local:13: {}
  ClusterLoadAssignment web.default.svc.cluster.local:14: {}
  ClusterLoadAssignment web.default.svc.cluster.local:15: {}
  ClusterLoadAssignment web.default.svc.cluster.local:2: {}
  ClusterLoadAssignment web.default.svc.cluster.local:3: {}
  ClusterLoadAssignment web.default.svc.cluster.local:4: {}
  ClusterLoadAssignment web.default.svc.cluster.local:5: {}
  ClusterLoadAssignment web.default.svc.cluster.local:6: {}
  ClusterLoadAssignment web.default.svc.cluster.local:7: {}
