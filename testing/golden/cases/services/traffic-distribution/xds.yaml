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
every Envoy in the zone a:
  ClusterLoadAssignment close.default.svc.cluster.local:80:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
        priority: 1
    policy: {overprovisioning_factor: 200}
  ClusterLoadAssignment node.default.svc.cluster.local:80:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.2.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.2.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
        priority: 1
    policy: {overprovisioning_factor: 200}
  ClusterLoadAssignment zone.default.svc.cluster.local:80:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
        priority: 1
    policy: {overprovisioning_factor: 200}
gRPC:
  Listener close.default.svc.cluster.local:80: {$defaults: api-listener}
  Listener node.default.svc.cluster.local:80: {$defaults: api-listener}
  Listener other.default.svc.cluster.local:80: {$defaults: api-listener}
  Listener zone.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration close.default.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration node.default.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration other.default.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration zone.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster close.default.svc.cluster.local:80:
    $defaults: eds grpc-limit reports-load
    load_balancing_policy:
      policies:
        - typed_extension_config:
            name: envoy.load_balancing_policies.wrr_locality
            typed_config:
              "@type": /envoy.extensions.load_balancing_policies.wrr_locality.v3.WrrLocality
              endpoint_picking_policy:
                policies:
                  - typed_extension_config:
                      name: envoy.load_balancing_policies.round_robin
                      typed_config: {"@type": /envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin}
        - typed_extension_config:
            name: envoy.load_balancing_policies.round_robin
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin}
  Cluster node.default.svc.cluster.local:80:
    $defaults: eds grpc-limit reports-load
    load_balancing_policy:
      policies:
        - typed_extension_config:
            name: envoy.load_balancing_policies.wrr_locality
            typed_config:
              "@type": /envoy.extensions.load_balancing_policies.wrr_locality.v3.WrrLocality
              endpoint_picking_policy:
                policies:
                  - typed_extension_config:
                      name: envoy.load_balancing_policies.round_robin
                      typed_config: {"@type": /envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin}
        - typed_extension_config:
            name: envoy.load_balancing_policies.round_robin
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin}
  Cluster other.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster zone.default.svc.cluster.local:80:
    $defaults: eds grpc-limit reports-load
    load_balancing_policy:
      policies:
        - typed_extension_config:
            name: envoy.load_balancing_policies.wrr_locality
            typed_config:
              "@type": /envoy.extensions.load_balancing_policies.wrr_locality.v3.WrrLocality
              endpoint_picking_policy:
                policies:
                  - typed_extension_config:
                      name: envoy.load_balancing_policies.round_robin
                      typed_config: {"@type": /envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin}
        - typed_extension_config:
            name: envoy.load_balancing_policies.round_robin
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin}
  ClusterLoadAssignment close.default.svc.cluster.local:80:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
  ClusterLoadAssignment close.default.svc.cluster.local:80 (all zones):
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
  ClusterLoadAssignment node.default.svc.cluster.local:80:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.2.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.2.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
  ClusterLoadAssignment node.default.svc.cluster.local:80 (all zones):
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.2.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.2.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
  ClusterLoadAssignment other.default.svc.cluster.local:80:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.3.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.3.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
  ClusterLoadAssignment zone.default.svc.cluster.local:80:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
  ClusterLoadAssignment zone.default.svc.cluster.local:80 (all zones):
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
gRPC in the zone a:
  ClusterLoadAssignment close.default.svc.cluster.local:80:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
        priority: 1
    policy: {overprovisioning_factor: 200}
  ClusterLoadAssignment node.default.svc.cluster.local:80:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.2.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.2.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
        priority: 1
    policy: {overprovisioning_factor: 200}
  ClusterLoadAssignment zone.default.svc.cluster.local:80:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
        priority: 1
    policy: {overprovisioning_factor: 200}
