gRPC:
  Listener api.default.svc.cluster.local:9000: {$defaults: api-listener}
  Listener api.default.svc.cluster.local:9100: {$defaults: api-listener}
  RouteConfiguration api.default.svc.cluster.local:9000: {$defaults: to-itself}
  RouteConfiguration api.default.svc.cluster.local:9100: {$defaults: to-itself}
  Cluster api.default.svc.cluster.local:9000: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster api.default.svc.cluster.local:9100: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment api.default.svc.cluster.local:9000:
    endpoints:
      - lb_endpoints:
          - $defaults: healthy
            endpoint: {address: {socket_address: {address: 10.244.0.1, port_value: 9000}}}
            metadata: {filter_metadata: {envoy.transport_socket_match: {member: true}}}
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment api.default.svc.cluster.local:9100:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.244.0.1, port_value: 9100}}}}]
        load_balancing_weight: 1
        locality: {}
gRPC in default/api:
  Listener (workload) (server) 0.0.0.0:9000:
    address: {socket_address: {address: 0.0.0.0, port_value: 9000}}
    filter_chains:
      - name: (workload) (server) port 9000
        filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              "@type": /envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
              http_filters:
                - {name: steerway.access, typed_config: {"@type": /envoy.extensions.filters.http.rbac.v3.RBAC, rules: {}}}
                - {name: envoy.filters.http.router, typed_config: {"@type": /envoy.extensions.filters.http.router.v3.Router}}
              rds: {config_source: {$defaults: ads}, route_config_name: (workload) (server) port 9000}
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              tls_certificate_provider_instance: {instance_name: default}
              validation_context: {ca_certificate_provider_instance: {instance_name: default}}
            require_client_certificate: true
    traffic_direction: INBOUND
  Listener (workload) (server) 10.244.0.1:9000:
    address: {socket_address: {address: 10.244.0.1, port_value: 9000}}
    filter_chains:
      - name: (workload) (server) port 9000
        filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              "@type": /envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
              http_filters:
                - {name: steerway.access, typed_config: {"@type": /envoy.extensions.filters.http.rbac.v3.RBAC, rules: {}}}
                - {name: envoy.filters.http.router, typed_config: {"@type": /envoy.extensions.filters.http.router.v3.Router}}
              rds: {config_source: {$defaults: ads}, route_config_name: (workload) (server) port 9000}
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              tls_certificate_provider_instance: {instance_name: default}
              validation_context: {ca_certificate_provider_instance: {instance_name: default}}
            require_client_certificate: true
    traffic_direction: INBOUND
  "Listener (workload) (server) [::]:9000":
    address: {socket_address: {address: "::", port_value: 9000}}
    filter_chains:
      - name: (workload) (server) port 9000
        filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              "@type": /envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
              http_filters:
                - {name: steerway.access, typed_config: {"@type": /envoy.extensions.filters.http.rbac.v3.RBAC, rules: {}}}
                - {name: envoy.filters.http.router, typed_config: {"@type": /envoy.extensions.filters.http.router.v3.Router}}
              rds: {config_source: {$defaults: ads}, route_config_name: (workload) (server) port 9000}
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              tls_certificate_provider_instance: {instance_name: default}
              validation_context: {ca_certificate_provider_instance: {instance_name: default}}
            require_client_certificate: true
    traffic_direction: INBOUND
  RouteConfiguration (workload) (server) port 9000:
    virtual_hosts:
      - name: inbound
        domains: ["*"]
        routes:
          - match: {prefix: ""}
            non_forwarding_action: {}
            typed_per_filter_config:
              steerway.access:
                "@type": /envoy.extensions.filters.http.rbac.v3.RBACPerRoute
                rbac:
                  rules:
                    action: DENY
                    policies:
                      (mutual TLS is strict):
                        permissions: [{any: true}]
                        principals: [{not_id: {authenticated: {principal_name: {safe_regex: {regex: .+}}}}}]
                      "api.default.svc.cluster.local:9000: no rule of allow matches":
                        permissions: [{any: true}]
                        principals:
                          - and_ids:
                              ids:
                                - {any: true}
                                - {not_id: {authenticated: {principal_name: {prefix: spiffe://cluster.local/ns/shop/sa/}}}}
  Cluster api.default.svc.cluster.local:9000:
    $defaults: eds grpc-limit reports-load round-robin
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          tls_certificate_provider_instance: {instance_name: default}
          validation_context:
            ca_certificate_provider_instance: {instance_name: default}
            match_subject_alt_names: [{exact: spiffe://cluster.local/ns/default/sa/api}]
