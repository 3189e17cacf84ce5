gRPC:
  Listener added.default.svc.cluster.local:80: {$defaults: api-listener}
  Listener deleted.default.svc.cluster.local:80: {$defaults: api-listener}
  Listener differing.default.svc.cluster.local:80: {$defaults: api-listener}
  Listener either: {$defaults: api-listener}
  Listener misplaced.default.svc.cluster.local:80: {$defaults: api-listener}
  Listener open: {$defaults: api-listener}
  Listener replaced.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration added.default.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration added.default.svc.cluster.local:80 (server):
    virtual_hosts:
      - name: added.default.svc.cluster.local:80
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
              steerway.deny:
                "@type": /envoy.extensions.filters.http.rbac.v3.RBACPerRoute
                rbac:
                  rules:
                    action: DENY
                    policies:
                      rule 1:
                        permissions: [{any: true}]
                        principals:
                          - and_ids:
                              ids:
                                - {any: true}
                                - {or_ids: {ids: [{direct_remote_ip: {address_prefix: 10.9.0.0, prefix_len: 16}}]}}
  RouteConfiguration deleted.default.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration differing.default.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration differing.default.svc.cluster.local:80 (server):
    virtual_hosts:
      - name: differing.default.svc.cluster.local:80
        domains: ["*"]
        routes:
          - match: {prefix: ""}
            non_forwarding_action: {}
            typed_per_filter_config:
              steerway.allow: {"@type": /envoy.extensions.filters.http.rbac.v3.RBACPerRoute, rbac: {rules: {}}}
              steerway.deny: {"@type": /envoy.extensions.filters.http.rbac.v3.RBACPerRoute, rbac: {}}
  RouteConfiguration either: {$defaults: to-itself}
  RouteConfiguration either (server):
    virtual_hosts:
      - name: either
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
  RouteConfiguration misplaced.default.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration misplaced.default.svc.cluster.local:80 (server):
    virtual_hosts:
      - name: misplaced.default.svc.cluster.local:80
        domains: ["*"]
        routes:
          - match: {prefix: ""}
            non_forwarding_action: {}
            typed_per_filter_config:
              steerway.allow: {"@type": /envoy.extensions.filters.http.rbac.v3.RBACPerRoute, rbac: {rules: {}}}
              steerway.deny: {"@type": /envoy.extensions.filters.http.rbac.v3.RBACPerRoute, rbac: {}}
  RouteConfiguration open: {$defaults: to-itself}
  RouteConfiguration replaced.default.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration replaced.default.svc.cluster.local:80 (server):
    virtual_hosts:
      - name: replaced.default.svc.cluster.local:80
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
  Cluster added.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster deleted.default.svc.cluster.local:80:
    $defaults: eds reports-load round-robin
    circuit_breakers: {thresholds: [{max_requests: 5}]}
  Cluster differing.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster either: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster misplaced.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster open: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster replaced.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment added.default.svc.cluster.local:80: {}
  ClusterLoadAssignment deleted.default.svc.cluster.local:80: {}
  ClusterLoadAssignment differing.default.svc.cluster.local:80: {}
  ClusterLoadAssignment either:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 192.0.2.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 192.0.2.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
        priority: 1
    policy: {overprovisioning_factor: 40000}
  ClusterLoadAssignment misplaced.default.svc.cluster.local:80: {}
  ClusterLoadAssignment open:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 192.0.2.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment replaced.default.svc.cluster.local:80:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 192.0.2.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
