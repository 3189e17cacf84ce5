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
        name: regex.example.com
        domains: [regex.example.com]
        metadata: {filter_metadata: {steerway.request: {":guards": true, ":regex": true, ":signs": true}}}
        routes:
          - name: ingress/default/closed-beside-regex
            match: {path: /secret}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: ingress/default/closed-beside-regex
            match: {safe_regex: {regex: "(?i)(?:/secret|/secret).*"}}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 1.0, local: true, signs: true}}}
          - name: ingress/default/regex
            match: {prefix: /}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: shop.example.com
        domains: [shop.example.com]
        metadata: {filter_metadata: {steerway.request: {":guards": true, ":regex": true, ":signs": true}}}
        routes:
          - name: ingress/default/open
            match: {path_separated_prefix: /admin/public}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/open
            match: {path_separated_prefix: /by-service}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 1.0, local: true}}}
          - name: ingress/default/closed
            match: {safe_regex: {regex: "(?i)(?:/broken).*"}}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true, signs: true}}}
          - name: ingress/default/closed
            match: {safe_regex: {regex: "(?i)(?:/files/*|/files/.*).*"}}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 3.0, local: true, signs: true}}}
          - name: ingress/default/closed
            match: {path_separated_prefix: /admin}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 4.0, local: true}}}
          - name: ingress/default/open
            match: {safe_regex: {regex: "/ad.*"}}
            metadata: {filter_metadata: {steerway.request: {index: 5.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/open
            match: {prefix: /}
            metadata: {filter_metadata: {steerway.request: {index: 6.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: ingress/default/closed-beside-regex
            match: {prefix: /}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
  Cluster web.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_80
gRPC:
  Listener guarded.default.svc.cluster.local:80: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration guarded.default.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster guarded.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment guarded.default.svc.cluster.local:80: {}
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
        name: regex.example.com
        domains: [regex.example.com]
        metadata: {filter_metadata: {steerway.request: {":guards": true, ":regex": true, ":signs": true}}}
        routes:
          - name: ingress/default/closed-beside-regex
            match: {path: /secret}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: ingress/default/closed-beside-regex
            match: {safe_regex: {regex: "(?i)(?:/secret|/secret).*"}}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 1.0, local: true, signs: true}}}
          - name: ingress/default/regex
            match: {prefix: /}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: shop.example.com
        domains: [shop.example.com]
        metadata: {filter_metadata: {steerway.request: {":guards": true, ":regex": true}}}
        routes:
          - name: ingress/default/open
            match: {safe_regex: {regex: "/ad.*"}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/open
            match: {path_separated_prefix: /admin/public}
            metadata: {filter_metadata: {steerway.request: {index: 1.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/open
            match: {path_separated_prefix: /by-service}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, index: 2.0, local: true}}}
          - name: ingress/default/open
            match: {path_separated_prefix: /admin}
            metadata: {filter_metadata: {steerway.request: {index: 3.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/open
            match: {prefix: /}
            metadata: {filter_metadata: {steerway.request: {index: 4.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: ingress/default/closed-beside-regex
            match: {prefix: /}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
