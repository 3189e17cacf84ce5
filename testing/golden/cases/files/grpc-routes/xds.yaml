gRPC:
  Listener alias: {$defaults: api-listener}
  Listener cart: {$defaults: api-listener}
  Listener cart-next: {$defaults: api-listener}
  Listener cart-ring: {$defaults: api-listener}
  RouteConfiguration alias:
    virtual_hosts: [{name: alias, domains: ["*"], routes: [{match: {prefix: /}, route: {cluster: cart-next}}]}]
  RouteConfiguration cart:
    virtual_hosts:
      - name: cart
        domains: ["*"]
        routes:
          - match: {path: /shop.Cart/Get}
            route:
              cluster: cart-next
              max_stream_duration: {grpc_timeout_header_max: 5s, max_stream_duration: 5s}
              retry_policy: {num_retries: 3, retry_back_off: {base_interval: 0.050s}, retry_on: "internal,unavailable"}
          - match: {prefix: /shop.Admin/}
            route:
              hash_policy: [{header: {header_name: x-user}}]
              max_stream_duration: {grpc_timeout_header_max: 0s, max_stream_duration: 0s}
              weighted_clusters: {clusters: [{name: cart, weight: 90}, {name: cart-next, weight: 10}]}
          - match: {safe_regex: {regex: "/shop\\.Below(/.*)?"}}
            route: {cluster: cart-ring, hash_policy: [{header: {header_name: x-user}}]}
          - match:
              headers: [{name: x-user, string_match: {exact: a}}, {name: x-version, string_match: {safe_regex: {regex: "v[12]"}}}]
              safe_regex: {regex: "/shop.Cart/List.*"}
            route: {cluster: cart-next}
          - {match: {path: /shop.Cart/Put}, route: {cluster: cart}}
          - {match: {prefix: /}, route: {cluster: cart}}
  RouteConfiguration cart-next: {$defaults: to-itself}
  RouteConfiguration cart-ring:
    virtual_hosts:
      - name: cart-ring
        domains: ["*"]
        routes: [{match: {prefix: /}, route: {cluster: cart-ring, hash_policy: [{header: {header_name: x-user}}]}}]
  Cluster alias: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster cart: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster cart-next: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster cart-ring:
    $defaults: eds grpc-limit reports-load
    load_balancing_policy:
      policies:
        - typed_extension_config:
            name: envoy.load_balancing_policies.ring_hash
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.ring_hash.v3.RingHash, hash_function: XX_HASH}
        - typed_extension_config:
            name: envoy.load_balancing_policies.round_robin
            typed_config: {"@type": /envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin}
  ClusterLoadAssignment alias: {}
  ClusterLoadAssignment cart: {}
  ClusterLoadAssignment cart-next: {}
  ClusterLoadAssignment cart-ring: {}
