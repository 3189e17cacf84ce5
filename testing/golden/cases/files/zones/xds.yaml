every Envoy:
  ClusterLoadAssignment spilling:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {sub_zone: weight-1, zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.3, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {sub_zone: weight-1, zone: b}
  ClusterLoadAssignment spilling (all zones):
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {sub_zone: weight-1, zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.3, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {sub_zone: weight-1, zone: b}
every Envoy in the zone a:
  ClusterLoadAssignment healthy:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
        priority: 1
    policy: {overprovisioning_factor: 200}
  ClusterLoadAssignment spilling:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {sub_zone: weight-1, zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.3, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {sub_zone: weight-1, zone: b}
        priority: 1
    policy: {overprovisioning_factor: 67}
  ClusterLoadAssignment with-standby:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.2.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.2.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
        priority: 1
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.2.3, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
        priority: 2
    policy: {overprovisioning_factor: 40000}
gRPC:
  Listener healthy: {$defaults: api-listener}
  Listener ring: {$defaults: api-listener}
  Listener spilling: {$defaults: api-listener}
  Listener with-standby: {$defaults: api-listener}
  Listener without-zones: {$defaults: api-listener}
  RouteConfiguration healthy: {$defaults: to-itself}
  RouteConfiguration ring:
    virtual_hosts:
      - name: ring
        domains: ["*"]
        routes: [{match: {prefix: /}, route: {cluster: ring, hash_policy: [{header: {header_name: x-user}}]}}]
  RouteConfiguration spilling: {$defaults: to-itself}
  RouteConfiguration with-standby: {$defaults: to-itself}
  RouteConfiguration without-zones: {$defaults: to-itself}
  Cluster healthy:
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
  Cluster ring:
    $defaults: eds grpc-limit reports-load
    load_balancing_policy:
      policies:
        - typed_extension_config:
            name: envoy.load_balancing_policies.ring_hash
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.ring_hash.v3.RingHash, hash_function: XX_HASH}
        - typed_extension_config:
            name: envoy.load_balancing_policies.round_robin
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin}
  Cluster spilling:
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
  Cluster with-standby:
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
  Cluster without-zones:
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
  ClusterLoadAssignment healthy:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
  ClusterLoadAssignment healthy (all zones):
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
  ClusterLoadAssignment ring:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.3.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
  ClusterLoadAssignment ring (all zones):
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.3.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
  ClusterLoadAssignment spilling:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {sub_zone: weight-1, zone: a}
      - lb_endpoints:
          - endpoint: {address: {socket_address: {address: 10.0.1.2, port_value: 80}}}
            health_status: UNHEALTHY
            load_balancing_weight: 2
        load_balancing_weight: 1
        locality: {sub_zone: weight-2, zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.3, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {sub_zone: weight-1, zone: b}
  ClusterLoadAssignment spilling (all zones):
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {sub_zone: weight-1, zone: a}
      - lb_endpoints:
          - endpoint: {address: {socket_address: {address: 10.0.1.2, port_value: 80}}}
            health_status: UNHEALTHY
            load_balancing_weight: 2
        load_balancing_weight: 1
        locality: {sub_zone: weight-2, zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.3, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {sub_zone: weight-1, zone: b}
  ClusterLoadAssignment with-standby:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.2.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.2.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.2.3, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
        priority: 1
    policy: {overprovisioning_factor: 40000}
  ClusterLoadAssignment with-standby (all zones):
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.2.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.2.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.2.3, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
        priority: 1
    policy: {overprovisioning_factor: 40000}
  ClusterLoadAssignment without-zones:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.4.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
  ClusterLoadAssignment without-zones (all zones):
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.4.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
gRPC in the zone a:
  ClusterLoadAssignment healthy:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
        priority: 1
    policy: {overprovisioning_factor: 200}
  ClusterLoadAssignment spilling:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 80}}}}]
        load_balancing_weight: 666666
        locality: {sub_zone: weight-1, zone: a}
      - lb_endpoints:
          - endpoint: {address: {socket_address: {address: 10.0.1.2, port_value: 80}}}
            health_status: UNHEALTHY
            load_balancing_weight: 2
        load_balancing_weight: 1
        locality: {sub_zone: weight-2, zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.3, port_value: 80}}}}]
        load_balancing_weight: 333333
        locality: {sub_zone: weight-1, zone: b}
  ClusterLoadAssignment with-standby:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.2.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.2.2, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
        priority: 1
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.2.3, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: a}
        priority: 2
    policy: {overprovisioning_factor: 40000}
--- # step 2
every Envoy:
  ClusterLoadAssignment spilling: (removed)
  ClusterLoadAssignment spilling (all zones): (removed)
every Envoy in the zone a:
  ClusterLoadAssignment healthy: (removed)
  ClusterLoadAssignment spilling: (removed)
  ClusterLoadAssignment with-standby: (removed)
every Envoy in the zone c:
  ClusterLoadAssignment spilling:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: c}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.3, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
        priority: 1
    policy: {overprovisioning_factor: 200}
gRPC:
  Cluster healthy: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment spilling:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.3, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: c}
  ClusterLoadAssignment spilling (all zones):
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.3, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: c}
  Listener ring: (removed)
  Listener with-standby: (removed)
  Listener without-zones: (removed)
  RouteConfiguration ring: (removed)
  RouteConfiguration with-standby: (removed)
  RouteConfiguration without-zones: (removed)
  Cluster ring: (removed)
  Cluster with-standby: (removed)
  Cluster without-zones: (removed)
  ClusterLoadAssignment healthy (all zones): (removed)
  ClusterLoadAssignment ring: (removed)
  ClusterLoadAssignment ring (all zones): (removed)
  ClusterLoadAssignment with-standby: (removed)
  ClusterLoadAssignment with-standby (all zones): (removed)
  ClusterLoadAssignment without-zones: (removed)
  ClusterLoadAssignment without-zones (all zones): (removed)
gRPC in the zone a:
  ClusterLoadAssignment healthy: (removed)
  ClusterLoadAssignment spilling: (removed)
  ClusterLoadAssignment with-standby: (removed)
gRPC in the zone c:
  ClusterLoadAssignment spilling:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: c}
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.1.3, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {zone: b}
        priority: 1
    policy: {overprovisioning_factor: 200}
