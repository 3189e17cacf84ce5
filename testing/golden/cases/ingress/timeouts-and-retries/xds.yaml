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
        routes:
          - name: ingress/default/retry-never
            match: {path: /retry-never}
            route:
              cluster: web.default.svc.cluster.local:80
              retry_policy:
                $defaults: other-hosts
                num_retries: 0
                per_try_timeout: 15s
                retry_on: "connect-failure,refused-stream,reset-before-request,5xx"
              timeout: 0s
          - name: ingress/default/retry-once
            match: {path: /retry-once}
            route:
              cluster: web.default.svc.cluster.local:80
              retry_policy:
                $defaults: other-hosts
                num_retries: 1
                per_try_timeout: 15s
                retry_on: "connect-failure,refused-stream,reset-before-request,5xx"
              timeout: 0s
          - name: ingress/default/infinity
            match: {path: /infinity}
            route:
              cluster: web.default.svc.cluster.local:80
              idle_timeout: 0s
              retry_policy: {$defaults: other-hosts never-sent six-attempts}
              timeout: 0s
          - name: ingress/default/clamped
            match: {path: /clamped}
            route:
              cluster: web.default.svc.cluster.local:80
              retry_policy:
                $defaults: other-hosts
                num_retries: 99
                retry_on: "connect-failure,refused-stream,reset-before-request,reset"
              timeout: 0.001s
          - name: ingress/default/timeout
            match: {path: /timeout}
            route:
              cluster: web.default.svc.cluster.local:80
              retry_policy: {$defaults: other-hosts never-sent six-attempts}
              timeout: 90s
          - name: ingress/default/retry
            match: {path: /retry}
            route:
              cluster: web.default.svc.cluster.local:80
              retry_policy:
                $defaults: other-hosts
                num_retries: 3
                per_try_timeout: 0.500s
                retry_on: "connect-failure,refused-stream,reset-before-request,gateway-error,unavailable,retriable-4xx,connect-failure"
              timeout: 0s
            typed_per_filter_config:
              steerway.attempt: {"@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute, disabled: true}
          - name: ingress/default/zero
            match: {path: /zero}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
  Cluster web.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_80
gRPC:
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:80: {}
