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
          - name: httproute/default/web/rule/0
            match: {path_separated_prefix: /1}
            route:
              cluster: web.default.svc.cluster.local:80
              retry_policy: {$defaults: other-hosts never-sent six-attempts}
              timeout: 10s
          - name: httproute/default/web/rule/1
            match: {path_separated_prefix: /2}
            route:
              cluster: web.default.svc.cluster.local:80
              idle_timeout: 0s
              retry_policy: {$defaults: other-hosts never-sent six-attempts}
              timeout: 0s
          - name: httproute/default/web/rule/2
            match: {path_separated_prefix: /3}
            route:
              cluster: web.default.svc.cluster.local:80
              retry_policy: {$defaults: other-hosts never-sent six-attempts}
              timeout: 2s
          - name: httproute/default/web/rule/3
            match: {path_separated_prefix: /4}
            route:
              cluster: web.default.svc.cluster.local:80
              idle_timeout: 600s
              retry_policy: {$defaults: other-hosts never-sent six-attempts}
              timeout: 600s
          - name: httproute/default/web/rule/4
            match: {path_separated_prefix: /5}
            route:
              cluster: web.default.svc.cluster.local:80
              retry_policy:
                $defaults: other-hosts
                num_retries: 1
                per_try_timeout: 15s
                retry_on: "connect-failure,refused-stream,reset-before-request,reset"
              timeout: 0s
          - name: httproute/default/web/rule/5
            match: {path_separated_prefix: /6}
            route:
              cluster: web.default.svc.cluster.local:80
              retry_policy:
                $defaults: other-hosts
                num_retries: 3
                per_try_timeout: 15s
                retriable_status_codes: [503, 500]
                retry_back_off: {base_interval: 0.100s}
                retry_on: "connect-failure,refused-stream,reset-before-request,reset,retriable-status-codes"
              timeout: 0s
          - name: httproute/default/web/rule/6
            match: {path_separated_prefix: /7}
            route:
              cluster: web.default.svc.cluster.local:80
              retry_policy:
                $defaults: other-hosts
                num_retries: 2
                per_try_timeout: 1s
                retry_on: "connect-failure,refused-stream,reset-before-request,reset"
              timeout: 3.750s
            typed_per_filter_config:
              steerway.attempt: {"@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute, disabled: true}
          - name: httproute/default/web/rule/7
            match: {path_separated_prefix: /8}
            route:
              cluster: web.default.svc.cluster.local:80
              retry_policy:
                $defaults: other-hosts
                num_retries: 100
                per_try_timeout: 1s
                retry_on: "connect-failure,refused-stream,reset-before-request,reset"
              timeout: 5s
            typed_per_filter_config:
              steerway.attempt: {"@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute, disabled: true}
          - name: httproute/default/web/rule/8
            match: {path_separated_prefix: /9}
            route:
              cluster: web.default.svc.cluster.local:80
              idle_timeout: 0s
              retry_policy:
                $defaults: other-hosts
                num_retries: 0
                retry_on: "connect-failure,refused-stream,reset-before-request,reset"
              timeout: 0s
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
