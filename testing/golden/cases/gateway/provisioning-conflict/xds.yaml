Envoy default/edge:
  Listener default/edge/0.0.0.0:80:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 80}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:80}
              stat_prefix: default_edge_0_0_0_0_80
  RouteConfiguration default/edge/0.0.0.0:80:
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
  identities: [steerway://gateway/default/edge/uid-edge]
