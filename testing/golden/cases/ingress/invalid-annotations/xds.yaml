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
    $defaults: route-table scripts
    virtual_hosts:
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        routes:
          - name: ingress/default/conditions
            match: {path: /conditions}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/foreign
            match: {path: /foreign}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
            typed_per_filter_config:
              steerway.addresses: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.max_request_body: {"@type": /envoy.config.route.v3.FilterConfig}
              steerway.select:
                "@type": /envoy.extensions.filters.http.set_filter_state.v3.Config
                on_request_headers:
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: yzdUl8As8w6ayycKXBZv}}
                    object_key: steerway.addresses
                  - factory_key: envoy.string
                    format_string: {text_format_source: {inline_string: RROhpRb78csEK8ePnpxI}}
                    object_key: steerway.max_request_body
          - name: ingress/default/values
            match: {path: /values}
            route:
              cluster: web.default.svc.cluster.local:80
              retry_policy:
                $defaults: other-hosts
                num_retries: 1
                per_try_timeout: 15s
                retry_on: "connect-failure,refused-stream,reset-before-request,5xx"
              timeout: 0s
  TypedExtensionConfig steerway.addresses:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        matcher_tree:
          exact_match_map:
            map:
              yzdUl8As8w6ayycKXBZv:
                action:
                  name: ExecuteFilterAction
                  typed_config:
                    "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                    typed_config:
                      name: RBAC
                      typed_config:
                        "@type": /envoy.extensions.filters.http.rbac.v3.RBAC
                        rules:
                          policies:
                            addresses:
                              permissions: [{any: true}]
                              principals:
                                - and_ids:
                                    ids:
                                      - or_ids:
                                          ids:
                                            - {remote_ip: {address_prefix: 0.0.0.0, prefix_len: 0}}
                                            - {remote_ip: {address_prefix: "::ffff:0.0.0.0", prefix_len: 96}}
                        shadow_rules:
                          policies:
                            limits:
                              permissions: [{any: true}]
                              principals:
                                - or_ids:
                                    ids:
                                      - {remote_ip: {address_prefix: 10.0.0.0, prefix_len: 8}}
                                      - {remote_ip: {address_prefix: "::ffff:10.0.0.0", prefix_len: 104}}
          input:
            name: FilterStateInput
            typed_config: {"@type": /envoy.extensions.matching.common_inputs.network.v3.FilterStateInput, key: steerway.addresses}
        on_no_match:
          action:
            name: ExecuteFilterAction
            typed_config:
              "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
              typed_config:
                name: HTTPFault
                typed_config:
                  "@type": /envoy.extensions.filters.http.fault.v3.HTTPFault
                  abort: {http_status: 503, percentage: {denominator: MILLION, numerator: 1000000}}
  TypedExtensionConfig steerway.max_request_body:
    typed_config:
      "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
      extension_config: {name: composite, typed_config: {"@type": /envoy.extensions.filters.http.composite.v3.Composite}}
      xds_matcher:
        matcher_tree:
          exact_match_map:
            map:
              RROhpRb78csEK8ePnpxI:
                matcher:
                  matcher_list:
                    matchers:
                      - on_match:
                          action:
                            name: ExecuteFilterAction
                            typed_config:
                              "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                              typed_config:
                                name: HTTPFault
                                typed_config:
                                  "@type": /envoy.extensions.filters.http.fault.v3.HTTPFault
                                  abort: {http_status: 413, percentage: {denominator: MILLION, numerator: 1000000}}
                                  headers: [{name: content-length, invert_match: true, range_match: {end: "8388609"}}]
                        predicate:
                          single_predicate:
                            input:
                              name: HttpRequestHeaderMatchInput
                              typed_config:
                                "@type": /envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                                header_name: content-length
                            value_match: {safe_regex: {google_re2: {}, regex: .+}}
                      - on_match:
                          action:
                            name: SkipFilter
                            typed_config: {"@type": /envoy.extensions.filters.common.matcher.action.v3.SkipFilter}
                        predicate:
                          single_predicate:
                            input:
                              name: HttpRequestHeaderMatchInput
                              typed_config: {"@type": /envoy.type.matcher.v3.HttpRequestHeaderMatchInput, header_name: upgrade}
                            value_match: {safe_regex: {google_re2: {}, regex: .+}}
                  on_no_match:
                    action:
                      name: ExecuteFilterAction
                      typed_config:
                        "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
                        typed_config:
                          name: Buffer
                          typed_config: {"@type": /envoy.extensions.filters.http.buffer.v3.Buffer, max_request_bytes: 8388608}
          input:
            name: FilterStateInput
            typed_config:
              "@type": /envoy.extensions.matching.common_inputs.network.v3.FilterStateInput
              key: steerway.max_request_body
        on_no_match:
          action:
            name: ExecuteFilterAction
            typed_config:
              "@type": /envoy.extensions.filters.http.composite.v3.ExecuteFilterAction
              typed_config:
                name: HTTPFault
                typed_config:
                  "@type": /envoy.extensions.filters.http.fault.v3.HTTPFault
                  abort: {http_status: 503, percentage: {denominator: MILLION, numerator: 1000000}}
  Cluster web.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_80
gRPC:
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:80: {$defaults: eds grpc-limit round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:80: {}
