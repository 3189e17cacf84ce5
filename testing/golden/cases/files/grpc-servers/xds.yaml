gRPC:
  Listener checkout: {$defaults: api-listener}
  Listener checkout (server) 0.0.0.0:50051:
    address: {socket_address: {address: 0.0.0.0, port_value: 50051}}
    filter_chains:
      - name: checkout (server)
        filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              "@type": /envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
              http_filters:
                - {name: steerway.deny, typed_config: {"@type": /envoy.extensions.filters.http.rbac.v3.RBAC, rules: {}}}
                - {name: steerway.allow, typed_config: {"@type": /envoy.extensions.filters.http.rbac.v3.RBAC, rules: {}}}
                - {name: envoy.filters.http.router, typed_config: {"@type": /envoy.extensions.filters.http.router.v3.Router}}
              rds: {config_source: {$defaults: ads}, route_config_name: checkout (server)}
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              tls_certificate_provider_instance: {instance_name: default}
              validation_context: {ca_certificate_provider_instance: {instance_name: default}}
            require_client_certificate: true
    traffic_direction: INBOUND
  Listener open: {$defaults: api-listener}
  "Listener open (server) [::]:50051":
    address: {socket_address: {address: "::", port_value: 50051}}
    filter_chains:
      - name: open (server)
        filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              "@type": /envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
              http_filters:
                - {name: steerway.deny, typed_config: {"@type": /envoy.extensions.filters.http.rbac.v3.RBAC, rules: {}}}
                - {name: steerway.allow, typed_config: {"@type": /envoy.extensions.filters.http.rbac.v3.RBAC, rules: {}}}
                - {name: envoy.filters.http.router, typed_config: {"@type": /envoy.extensions.filters.http.router.v3.Router}}
              rds: {config_source: {$defaults: ads}, route_config_name: open (server)}
    traffic_direction: INBOUND
  RouteConfiguration checkout: {$defaults: to-itself}
  RouteConfiguration checkout (server):
    virtual_hosts:
      - name: checkout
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
                        permissions: [{url_path: {path: {prefix: /shop.Checkout/}}}]
                        principals:
                          - and_ids:
                              ids:
                                - {or_ids: {ids: [{authenticated: {principal_name: {prefix: spiffe://shop.test/}}}]}}
                                - {or_ids: {ids: [{direct_remote_ip: {address_prefix: 10.0.0.0, prefix_len: 8}}]}}
              steerway.deny:
                "@type": /envoy.extensions.filters.http.rbac.v3.RBACPerRoute
                rbac:
                  rules:
                    action: DENY
                    policies:
                      rule 1:
                        permissions:
                          - {url_path: {path: {exact: /shop.Checkout/Pay}}}
                          - {not_rule: {url_path: {path: {prefix: /}}}}
                        principals:
                          - and_ids:
                              ids:
                                - or_ids:
                                    ids:
                                      - {authenticated: {principal_name: {exact: spiffe://shop.test/cart}}}
                                      - {not_id: {authenticated: {principal_name: {safe_regex: {regex: .+}}}}}
                                - {or_ids: {ids: [{direct_remote_ip: {address_prefix: 10.0.0.7, prefix_len: 32}}]}}
  RouteConfiguration open: {$defaults: to-itself}
  RouteConfiguration open (server):
    virtual_hosts:
      - name: open
        domains: ["*"]
        routes:
          - match: {prefix: ""}
            non_forwarding_action: {}
            typed_per_filter_config:
              steerway.allow: {"@type": /envoy.extensions.filters.http.rbac.v3.RBACPerRoute, rbac: {}}
              steerway.deny: {"@type": /envoy.extensions.filters.http.rbac.v3.RBACPerRoute, rbac: {}}
  Cluster checkout:
    $defaults: eds grpc-limit reports-load round-robin
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          tls_certificate_provider_instance: {instance_name: default}
          validation_context:
            ca_certificate_provider_instance: {instance_name: default}
            match_subject_alt_names: [{exact: shop.test}]
  Cluster open: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment checkout: {}
  ClusterLoadAssignment open: {}
--- # step 2
gRPC:
  Listener checkout (server) 0.0.0.0:50051:
    address: {socket_address: {address: 0.0.0.0, port_value: 50051}}
    filter_chains:
      - name: checkout (server)
        filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              "@type": /envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
              http_filters:
                - {name: steerway.deny, typed_config: {"@type": /envoy.extensions.filters.http.rbac.v3.RBAC, rules: {}}}
                - {name: steerway.allow, typed_config: {"@type": /envoy.extensions.filters.http.rbac.v3.RBAC, rules: {}}}
                - {name: envoy.filters.http.router, typed_config: {"@type": /envoy.extensions.filters.http.router.v3.Router}}
              rds: {config_source: {$defaults: ads}, route_config_name: checkout (server)}
    traffic_direction: INBOUND
  RouteConfiguration checkout (server):
    virtual_hosts:
      - name: checkout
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
                              ids: [{or_ids: {ids: [{authenticated: {principal_name: {safe_regex: {regex: .+}}}}]}}, {any: true}]
              steerway.deny: {"@type": /envoy.extensions.filters.http.rbac.v3.RBACPerRoute, rbac: {}}
  Cluster checkout: {$defaults: eds grpc-limit reports-load round-robin}
  Listener open: (removed)
  "Listener open (server) [::]:50051": (removed)
  RouteConfiguration open: (removed)
  RouteConfiguration open (server): (removed)
  Cluster open: (removed)
  ClusterLoadAssignment open: (removed)
