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
        name: shop.example.com
        domains: [shop.example.com]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: httproute/default/wildcard/rule/0
            match: {path_separated_prefix: /wildcard}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: httproute/default/no-hostnames/rule/0
            match: {path: /no-hostnames}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
      - $defaults: virtual-host
        name: blog.example.com
        domains: [blog.example.com]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: httproute/default/exact/rule/0
            match: {path_separated_prefix: /e}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: httproute/default/wildcard/rule/0
            match: {path_separated_prefix: /wildcard}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: httproute/default/no-hostnames/rule/0
            match: {path: /no-hostnames}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
      - $defaults: virtual-host
        name: "*.example.com"
        domains: ["*.example.com"]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: httproute/default/wildcard/rule/0
            match: {path_separated_prefix: /wildcard}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: httproute/default/no-hostnames/rule/0
            match: {path: /no-hostnames}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
      - $defaults: virtual-host
        name: example.org
        domains: [example.org]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: httproute/default/exact/rule/0
            match: {path_separated_prefix: /e}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: httproute/default/no-hostnames/rule/0
            match: {path: /no-hostnames}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: httproute/default/no-hostnames/rule/0
            match: {path: /no-hostnames}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
  Cluster web.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_80
  identities: [steerway://gateway/default/edge/uid-edge]
gRPC:
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:80: {}
