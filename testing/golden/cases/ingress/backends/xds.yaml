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
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: ingress/default/web
            match: {path: /external}
            direct_response: {status: 503}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: ingress/default/web
            match: {path: /resource}
            direct_response: {status: 503}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 1.0, local: true}}}
          - name: ingress/default/web
            match: {path: /missing}
            direct_response: {status: 503}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 2.0, local: true}}}
          - name: ingress/default/web
            match: {path: /number}
            direct_response: {status: 503}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 3.0, local: true}}}
          - name: ingress/default/web
            match: {path: /twice}
            metadata: {filter_metadata: {steerway.request: {index: 4.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /name}
            direct_response: {status: 503}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 5.0, local: true}}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
  Cluster web.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_80
gRPC:
  Listener web.default.svc.cluster.local:53/udp: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:53/udp: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:53/udp: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:53/udp: {}
  ClusterLoadAssignment web.default.svc.cluster.local:80: {}
--- # step 2
Envoy ingress:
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
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: ingress/default/web
            match: {path: /external}
            direct_response: {status: 503}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: ingress/default/web
            match: {path: /resource}
            direct_response: {status: 503}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 1.0, local: true}}}
          - name: ingress/default/web
            match: {path: /missing}
            metadata: {filter_metadata: {steerway.request: {index: 2.0}}}
            route: {$defaults: http-route, cluster: missing.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /number}
            direct_response: {status: 503}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 3.0, local: true}}}
          - name: ingress/default/web
            match: {path: /twice}
            metadata: {filter_metadata: {steerway.request: {index: 4.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /name}
            direct_response: {status: 503}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 5.0, local: true}}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
  Cluster missing.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: missing_default_svc_cluster_local_80
gRPC:
  Listener missing.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration missing.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster missing.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment missing.default.svc.cluster.local:80: {}
--- # step 3
Envoy ingress:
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
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: ingress/default/web
            match: {path: /external}
            direct_response: {status: 503}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: ingress/default/web
            match: {path: /resource}
            direct_response: {status: 503}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 1.0, local: true}}}
          - name: ingress/default/web
            match: {path: /missing}
            metadata: {filter_metadata: {steerway.request: {index: 2.0}}}
            route: {$defaults: http-route, cluster: missing.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /number}
            direct_response: {status: 503}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 3.0, local: true}}}
          - name: ingress/default/web
            match: {path: /twice}
            direct_response: {status: 503}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 4.0, local: true}}}
          - name: ingress/default/web
            match: {path: /name}
            direct_response: {status: 503}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 5.0, local: true}}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
  Cluster web.default.svc.cluster.local:80: (removed)
gRPC:
  Listener web.default.svc.cluster.local:53/udp: (removed)
  Listener web.default.svc.cluster.local:80: (removed)
  RouteConfiguration web.default.svc.cluster.local:53/udp: (removed)
  RouteConfiguration web.default.svc.cluster.local:80: (removed)
  Cluster web.default.svc.cluster.local:53/udp: (removed)
  Cluster web.default.svc.cluster.local:80: (removed)
  ClusterLoadAssignment web.default.svc.cluster.local:53/udp: (removed)
  ClusterLoadAssignment web.default.svc.cluster.local:80: (removed)
