Envoy ingress:
  Listener ingress/0.0.0.0:8443:
    $defaults: listener tls-inspector
    address: {socket_address: {address: 0.0.0.0, port_value: 8443}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:8443}
              stat_prefix: ingress_0_0_0_0_8443
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              tls_certificate_sds_secret_configs: [{name: ingress/0.0.0.0:8443/default/tls, sds_config: {$defaults: ads}}]
        transport_socket_connect_timeout: 10s
  Listener ingress/127.0.0.1:8080:
    $defaults: listener
    address: {socket_address: {address: 127.0.0.1, port_value: 8080}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 127.0.0.1:8080}
              stat_prefix: ingress_127_0_0_1_8080
  "Listener ingress/[::]:8443":
    $defaults: listener
    address: {socket_address: {address: "::", port_value: 8443}}
    filter_chains: [{filters: [{$defaults: ecds, name: "ingress/[::]:8443"}]}]
  RouteConfiguration ingress/0.0.0.0:8443:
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
            match: {prefix: /}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
  RouteConfiguration ingress/127.0.0.1:8080:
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
        routes: [{name: route/0, match: {prefix: /}, route: {$defaults: http-route, cluster: status}}]
  "TypedExtensionConfig ingress/[::]:8443":
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: status, stat_prefix: "ingress_[__]_8443"}
  Cluster status:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic to-http1
    alt_stat_name: status
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 100
  Cluster web.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_80
  Secret ingress/0.0.0.0:8443/default/tls:
    tls_certificate:
      certificate_chain: {inline_string: (PEM shop.crt bb682a13)}
      private_key: {inline_string: (PEM shop.key fc5d7e62)}
  identities: [ingress.example.com]
gRPC:
  Listener status: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration status: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster status: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment status: {}
  ClusterLoadAssignment web.default.svc.cluster.local:80: {}
--- # step 2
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
            match: {prefix: /}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
  Listener ingress/127.0.0.1:8080: (removed)
  "Listener ingress/[::]:8443": (removed)
  RouteConfiguration ingress/127.0.0.1:8080: (removed)
  "TypedExtensionConfig ingress/[::]:8443": (removed)
  Cluster status: (removed)
  identities: (removed)
gRPC:
  Listener status: (removed)
  RouteConfiguration status: (removed)
  Cluster status: (removed)
  ClusterLoadAssignment status: (removed)
