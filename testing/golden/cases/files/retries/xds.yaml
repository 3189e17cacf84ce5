Envoy edge:
  Listener edge/0.0.0.0:80:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 80}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:80}
              stat_prefix: edge_0_0_0_0_80
  RouteConfiguration edge/0.0.0.0:80:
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
          - name: route/0
            match: {path: /written}
            route:
              cluster: web
              retry_policy: {$defaults: other-hosts never-sent, num_retries: 2, per_try_timeout: 15s}
              timeout: 0s
          - name: route/1
            match: {path: /off}
            route:
              cluster: web
              retry_policy: {$defaults: other-hosts never-sent, num_retries: 0, per_try_timeout: 15s}
              timeout: 0s
          - name: route/2
            match: {path: /statuses}
            route:
              cluster: web
              retry_policy:
                $defaults: other-hosts
                num_retries: 99
                per_try_timeout: 15s
                retriable_status_codes: [429, 503]
                retry_back_off: {base_interval: 0.100s}
                retry_on: "connect-failure,refused-stream,reset-before-request,retriable-status-codes"
              timeout: 0s
          - name: route/3
            match: {path: /classes}
            route:
              cluster: web
              retry_policy:
                $defaults: other-hosts
                num_retries: 2
                per_try_timeout: 15s
                retry_on: "connect-failure,refused-stream,reset-before-request,5xx,gateway-error,reset"
              timeout: 0s
          - name: route/4
            match: {path: /grpc}
            route:
              cluster: web
              retry_policy:
                $defaults: other-hosts
                num_retries: 2
                per_try_timeout: 15s
                retry_on: "connect-failure,refused-stream,reset-before-request,cancelled,deadline-exceeded,internal,resource-exhausted,unavailable"
              timeout: 0s
          - name: route/5
            match: {path: /timeouts}
            route:
              cluster: web
              retry_policy:
                $defaults: other-hosts
                num_retries: 2
                per_try_timeout: 1s
                retry_on: "connect-failure,refused-stream,reset-before-request,5xx"
              timeout: 0s
            typed_per_filter_config:
              steerway.attempt: {"@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute, disabled: true}
          - name: route/6
            match: {path: /no-timeouts}
            route:
              cluster: web
              retry_policy:
                $defaults: other-hosts
                num_retries: 2
                per_try_timeout: 1s
                retriable_status_codes: [504]
                retry_on: "connect-failure,refused-stream,reset-before-request,retriable-status-codes"
              timeout: 0s
  Cluster web:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web
gRPC:
  Listener web: {$defaults: api-listener}
  RouteConfiguration web: {$defaults: to-itself}
  Cluster web: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web: {}
