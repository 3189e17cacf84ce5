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
  Listener ingress/0.0.0.0:8443:
    $defaults: listener tls-inspector
    address: {socket_address: {address: 0.0.0.0, port_value: 8443}}
    filter_chains:
      - filter_chain_match: {server_names: [secret.example.com]}
        filters: [{$defaults: ecds, name: ingress/0.0.0.0:8443/secret.example.com}]
      - filter_chain_match: {server_names: [tcp.example.com]}
        filters: [{$defaults: ecds, name: ingress/0.0.0.0:8443/tcp.example.com}]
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
        name: host.example.com
        domains: [host.example.com]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: httpproxy/default/host/route/0
            match: {prefix: /}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: routes.example.com
        domains: [routes.example.com]
        metadata: {filter_metadata: {steerway.request: {":guards": true, ":signs": true}}}
        routes:
          - name: httpproxy/default/conditions/route/1
            match: {prefix: /child/a)}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true, signs: true}}}
          - name: httpproxy/default/routes/route/3
            match: {prefix: /timeout}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httpproxy/default/routes/route/5
            match: {prefix: /global}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httpproxy/default/routes/route/1
            match: {prefix: /newer}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httpproxy/default/conditions/route/0
            match: {prefix: /child}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: httpproxy/default/routes/include
            match: {prefix: /root}
            direct_response: {status: 502}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httpproxy/default/routes/route/4
            match: {prefix: /host}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httpproxy/default/routes/route/2
            match: {prefix: /two}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httpproxy/default/routes/route/0
            match: {prefix: /}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: secret.example.com
        domains: [secret.example.com]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: httpproxy/default/secret/route/0
            match: {prefix: /}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
      - $defaults: virtual-host
        name: tcp.example.com
        domains: [tcp.example.com]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
  TypedExtensionConfig ingress/0.0.0.0:8443/secret.example.com:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: (no backend), stat_prefix: ingress_0_0_0_0_8443}
  TypedExtensionConfig ingress/0.0.0.0:8443/tcp.example.com:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: (no backend), stat_prefix: ingress_0_0_0_0_8443}
  Cluster web.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_80
gRPC:
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:80: {}
