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
        name: h0
        domains: [h0, h1, h10, h11, h12, h13, h14, h15, h2, h3, h4, h5, h6, h7, h8, h9]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: httproute/default/web/rule/0
            match: {path_separated_prefix: /0}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httproute/default/web/rule/0
            match: {path_separated_prefix: /1}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 1.0, local: true}}}
          - name: httproute/default/web/rule/0
            match: {path_separated_prefix: /2}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 2.0, local: true}}}
          - name: httproute/default/web/rule/0
            match: {path_separated_prefix: /3}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 3.0, local: true}}}
          - name: httproute/default/web/rule/0
            match: {path_separated_prefix: /4}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 4.0, local: true}}}
          - name: httproute/default/web/rule/0
            match: {path_separated_prefix: /5}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 5.0, local: true}}}
          - name: httproute/default/web/rule/0
            match: {path_separated_prefix: /6}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 6.0, local: true}}}
          - name: httproute/default/web/rule/0
            match: {path_separated_prefix: /7}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 7.0, local: true}}}
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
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
gRPC:
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:80: {}
