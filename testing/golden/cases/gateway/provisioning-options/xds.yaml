Envoy default/edge.example.com:
  "Listener default/edge.example.com/[::]:5432":
    $defaults: listener
    address: {socket_address: {address: "::", port_value: 5432}}
    filter_chains: [{filters: [{$defaults: ecds, name: "default/edge.example.com/[::]:5432"}]}]
  "Listener default/edge.example.com/[::]:80":
    $defaults: listener
    address: {socket_address: {address: "::", port_value: 80}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: "[::]:80"}
              stat_prefix: "default_edge_example_com_[__]_80"
  "RouteConfiguration default/edge.example.com/[::]:80":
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
  "TypedExtensionConfig default/edge.example.com/[::]:5432":
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: (no backend), stat_prefix: "default_edge_example_com_[__]_5432"}
  identities: [steerway://gateway/default/edge.example.com/uid-edge.example.com]
gRPC:
  Listener steerway-edge-example-com-9ead0160.default.svc.cluster.local:5432: {$defaults: api-listener}
  Listener steerway-edge-example-com-9ead0160.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration steerway-edge-example-com-9ead0160.default.svc.cluster.local:5432: {$defaults: to-itself}
  RouteConfiguration steerway-edge-example-com-9ead0160.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster steerway-edge-example-com-9ead0160.default.svc.cluster.local:5432: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster steerway-edge-example-com-9ead0160.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment steerway-edge-example-com-9ead0160.default.svc.cluster.local:5432: {}
  ClusterLoadAssignment steerway-edge-example-com-9ead0160.default.svc.cluster.local:80: {}
