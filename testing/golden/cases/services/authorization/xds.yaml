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
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
gRPC:
  Listener invalid.default.svc.cluster.local:80: {$defaults: api-listener}
  Listener valid.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration invalid.default.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration invalid.default.svc.cluster.local:80 (server):
    virtual_hosts:
      - name: invalid.default.svc.cluster.local:80
        domains: ["*"]
        routes:
          - match: {prefix: ""}
            non_forwarding_action: {}
            typed_per_filter_config:
              steerway.allow: {"@type": /envoy.extensions.filters.http.rbac.v3.RBACPerRoute, rbac: {rules: {}}}
              steerway.deny: {"@type": /envoy.extensions.filters.http.rbac.v3.RBACPerRoute, rbac: {}}
  RouteConfiguration valid.default.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration valid.default.svc.cluster.local:80 (server):
    virtual_hosts:
      - name: valid.default.svc.cluster.local:80
        domains: ["*"]
        routes:
          - match: {prefix: ""}
            non_forwarding_action: {}
            typed_per_filter_config:
              steerway.allow:
                "@type": /envoy.extensions.filters.http.rbac.v3.RBACPerRoute
                rbac:
                  rules:
                    policies:
                      rule 1:
                        permissions: [{any: true}]
                        principals:
                          - and_ids:
                              ids: [{any: true}, {or_ids: {ids: [{direct_remote_ip: {address_prefix: 10.0.0.0, prefix_len: 8}}]}}]
              steerway.deny: {"@type": /envoy.extensions.filters.http.rbac.v3.RBACPerRoute, rbac: {}}
  Cluster invalid.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster valid.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment invalid.default.svc.cluster.local:80: {}
  ClusterLoadAssignment valid.default.svc.cluster.local:80: {}
