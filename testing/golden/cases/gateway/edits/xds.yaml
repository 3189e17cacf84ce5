Envoy default/first:
  Listener default/first/0.0.0.0:80:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 80}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:80}
              stat_prefix: default_first_0_0_0_0_80
  RouteConfiguration default/first/0.0.0.0:80:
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
        routes:
          - name: httproute/default/web/rule/0
            match: {prefix: /}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:1}
  Cluster web.default.svc.cluster.local:1:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_1
  identities: [steerway://gateway/default/first/uid-first]
Envoy default/second:
  Listener default/second/0.0.0.0:80:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 80}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:80}
              stat_prefix: default_second_0_0_0_0_80
  RouteConfiguration default/second/0.0.0.0:80:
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
  identities: [steerway://gateway/default/second/uid-second]
gRPC:
  Listener web.default.svc.cluster.local:1: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:2: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:1: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:2: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:1: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.default.svc.cluster.local:2: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:1: {}
  ClusterLoadAssignment web.default.svc.cluster.local:2: {}
--- # step 2
Envoy default/first:
  RouteConfiguration default/first/0.0.0.0:80:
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
  Cluster web.default.svc.cluster.local:1: (removed)
Envoy default/second:
  RouteConfiguration default/second/0.0.0.0:80:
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
        routes:
          - name: httproute/default/web/rule/0
            match: {prefix: /}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:2}
  Cluster web.default.svc.cluster.local:2:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_2
--- # step 3
Envoy default/first:
  Listener default/first/0.0.0.0:80: (removed)
  RouteConfiguration default/first/0.0.0.0:80: (removed)
  identities: (removed)
Envoy default/second:
  Listener default/second/0.0.0.0:8080:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 8080}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:8080}
              stat_prefix: default_second_0_0_0_0_8080
  RouteConfiguration default/second/0.0.0.0:8080:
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
        routes:
          - name: httproute/default/web/rule/0
            match: {prefix: /}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:2}
  Listener default/second/0.0.0.0:80: (removed)
  RouteConfiguration default/second/0.0.0.0:80: (removed)
--- # step 4
Envoy default/second:
  Listener default/second/0.0.0.0:8080: (removed)
  RouteConfiguration default/second/0.0.0.0:8080: (removed)
  Cluster web.default.svc.cluster.local:2: (removed)
  identities: (removed)
