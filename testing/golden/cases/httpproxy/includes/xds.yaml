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
              preserve_external_request_id: true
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
      - $defaults: virtual-host
        name: "*.shop.example.com"
        domains: ["*.shop.example.com"]
        metadata: {filter_metadata: {steerway.request: {":guards": true, ":regex": true, x-team: {x-team: true}}}}
        routes:
          - name: httpproxy/default/child/route/2
            match:
              headers:
                - {name: ":authority", string_match: {safe_regex: {regex: "[^.]+(\\.[^.]+){3}"}}}
                - {name: x-team, invert_match: true, string_match: {exact: red}, treat_missing_header_as_empty: true}
              path: /a.b/moved
            metadata: {filter_metadata: {steerway.request: {local: true}}}
            redirect: {path_redirect: /new, response_code: PERMANENT_REDIRECT}
          - name: httpproxy/default/child/route/1
            match:
              headers:
                - {name: ":authority", string_match: {safe_regex: {regex: "[^.]+(\\.[^.]+){3}"}}}
                - {name: x-team, invert_match: true, string_match: {exact: red}, treat_missing_header_as_empty: true}
              safe_regex: {regex: "/a\\.b(?:/[0-9]+|/new)"}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: httpproxy/default/child/route/0
            match:
              headers:
                - {name: ":authority", string_match: {safe_regex: {regex: "[^.]+(\\.[^.]+){3}"}}}
                - {name: x-team, invert_match: true, string_match: {exact: red}, treat_missing_header_as_empty: true}
              prefix: /a.b/old/
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80, prefix_rewrite: /}
          - name: httpproxy/default/child/route/0
            match:
              headers:
                - {name: ":authority", string_match: {safe_regex: {regex: "[^.]+(\\.[^.]+){3}"}}}
                - {name: x-team, invert_match: true, string_match: {exact: red}, treat_missing_header_as_empty: true}
              prefix: /a.b/old
            metadata: {filter_metadata: {steerway.request: {index: 3.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80, prefix_rewrite: /}
          - name: httpproxy/default/root/include
            match: {headers: [{name: ":authority", string_match: {safe_regex: {regex: "[^.]+(\\.[^.]+){3}"}}}], prefix: /absent}
            direct_response: {status: 502}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httpproxy/default/root/route/1
            match:
              headers: [{name: ":authority", string_match: {safe_regex: {regex: "[^.]+(\\.[^.]+){3}"}}}]
              prefix: /
              query_parameters: [{name: q, string_match: {contains: Sale, ignore_case: true}}]
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: httpproxy/default/root/route/0
            match: {headers: [{name: ":authority", string_match: {safe_regex: {regex: "[^.]+(\\.[^.]+){3}"}}}], prefix: /}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
  Cluster web.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_80
gRPC:
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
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
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: "*.shop.example.com"
        domains: ["*.shop.example.com"]
        metadata: {filter_metadata: {steerway.request: {":guards": true, x-team: {x-team: true}}}}
        routes:
          - name: httpproxy/default/root/include
            match: {headers: [{name: ":authority", string_match: {safe_regex: {regex: "[^.]+(\\.[^.]+){3}"}}}], prefix: /absent}
            direct_response: {status: 502}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httpproxy/default/child/route/0
            match:
              headers:
                - {name: ":authority", string_match: {safe_regex: {regex: "[^.]+(\\.[^.]+){3}"}}}
                - {name: x-team, invert_match: true, string_match: {exact: red}, treat_missing_header_as_empty: true}
              prefix: /a.b/
            direct_response: {status: 410}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httpproxy/default/root/route/1
            match:
              headers: [{name: ":authority", string_match: {safe_regex: {regex: "[^.]+(\\.[^.]+){3}"}}}]
              prefix: /
              query_parameters: [{name: q, string_match: {contains: Sale, ignore_case: true}}]
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: httpproxy/default/root/route/0
            match: {headers: [{name: ":authority", string_match: {safe_regex: {regex: "[^.]+(\\.[^.]+){3}"}}}], prefix: /}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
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
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
  Cluster web.default.svc.cluster.local:80: (removed)
