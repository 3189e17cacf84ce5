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
          - name: ingress/default/cart
            match: {prefix: /}
            response_headers_to_remove: [x-steerway-undelivered]
            route:
              cluster: cart.default.svc.cluster.local:80
              retry_policy:
                $defaults: other-hosts six-attempts
                per_try_timeout: 15s
                retriable_headers: [{name: x-steerway-undelivered, present_match: true}]
                retry_on: "connect-failure,refused-stream,reset-before-request,retriable-headers"
              timeout: 0s
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
  Cluster cart.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: cart_default_svc_cluster_local_80
Envoy ingress as a member:
  Cluster cart.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits least-request panic outliers to-http1
    alt_stat_name: cart_default_svc_cluster_local_80
    connect_timeout: 1.800s
    transport_socket_matches:
      - name: member
        match: {member: true}
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
            common_tls_context:
              alpn_protocols: [steerway, h2]
              combined_validation_context:
                default_validation_context:
                  match_typed_subject_alt_names: [{matcher: {exact: spiffe://cluster.local/ns/default/sa/cart}, san_type: URI}]
                validation_context_sds_secret_config:
                  name: steerway/roots
                  sds_config:
                    api_config_source:
                      api_type: GRPC
                      grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                      set_node_on_first_message_only: true
                      transport_api_version: V3
                    initial_fetch_timeout: 0s
                    resource_api_version: V3
              tls_certificate_sds_secret_configs:
                - name: steerway/certificate
                  sds_config:
                    api_config_source:
                      api_type: GRPC
                      grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                      set_node_on_first_message_only: true
                      transport_api_version: V3
                    initial_fetch_timeout: 0s
                    resource_api_version: V3
              tls_params: {tls_maximum_protocol_version: TLSv1_3}
            max_session_keys: 0
gRPC:
  Listener cart.default.svc.cluster.local:80: {$defaults: api-listener}
  Listener db.default.svc.cluster.local:5432: {$defaults: api-listener}
  Listener unused.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration cart.default.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration db.default.svc.cluster.local:5432: {$defaults: to-itself}
  RouteConfiguration unused.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster cart.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster db.default.svc.cluster.local:5432: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster unused.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment cart.default.svc.cluster.local:80:
    endpoints:
      - lb_endpoints:
          - $defaults: healthy
            endpoint: {address: {socket_address: {address: 10.244.0.2, port_value: 8080}}}
            metadata: {filter_metadata: {envoy.transport_socket_match: {member: true}}}
          - {$defaults: healthy, endpoint: {address: {socket_address: {address: 10.244.0.3, port_value: 8080}}}}
        load_balancing_weight: 2
        locality: {}
  ClusterLoadAssignment db.default.svc.cluster.local:5432: {}
  ClusterLoadAssignment unused.default.svc.cluster.local:80: {}
the sidecar of default/cart:
  Listener inbound:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 15006}}
    continue_on_listener_filters_timeout: true
    filter_chains:
      - filter_chain_match: {application_protocols: [steerway], destination_port: 8080, transport_protocol: tls}
        filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              "@type": /envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
              access_log:
                - name: envoy.access_loggers.stdout
                  filter:
                    or_filter:
                      filters:
                        - {response_flag_filter: {}}
                        - {status_code_filter: {comparison: {value: {default_value: 403, runtime_key: steerway.status_403}}}}
                  typed_config:
                    "@type": /envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                    log_format:
                      json_format:
                        attempts: "%UPSTREAM_REQUEST_ATTEMPT_COUNT%"
                        backend: "%UPSTREAM_HOST%"
                        backend_error: "%UPSTREAM_TRANSPORT_FAILURE_REASON%"
                        bytes_received: "%BYTES_RECEIVED%"
                        bytes_sent: "%BYTES_SENT%"
                        caller: "%DOWNSTREAM_PEER_URI_SAN%"
                        client: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
                        destination: "%DOWNSTREAM_LOCAL_ADDRESS%"
                        details: "%RESPONSE_CODE_DETAILS%"
                        duration_ms: "%DURATION%"
                        flags: "%RESPONSE_FLAGS%"
                        grpc_status: "%TRAILER(GRPC-STATUS)%"
                        host: "%REQ(X-ENVOY-ORIGINAL-HOST?:AUTHORITY)%"
                        method: "%REQ(:METHOD)%"
                        path: "%PATH(NQ:ORIG_OR_PATH)%"
                        protocol: "%PROTOCOL%"
                        request_id: "%REQ(X-REQUEST-ID):128%"
                        route: "%ROUTE_NAME%"
                        service: "%CLUSTER_METADATA(steerway:service)%"
                        status: "%RESPONSE_CODE%"
                        time: "%START_TIME%"
                        trace_id: "%TRACE_ID%"
                        traceparent: "%REQ(TRACEPARENT):55%"
                        user_agent: "%REQ(USER-AGENT):256%"
              common_http_protocol_options: {idle_timeout: 3600s, max_headers_count: 1000}
              delayed_close_timeout: 0s
              forward_client_cert_details: SANITIZE_SET
              http2_protocol_options: {$defaults: http2-windows}
              http_filters:
                - {name: steerway.access, typed_config: {"@type": /envoy.extensions.filters.http.rbac.v3.RBAC, rules: {}}}
                - name: envoy.filters.http.router
                  typed_config: {"@type": /envoy.extensions.filters.http.router.v3.Router, suppress_envoy_headers: true}
              http_protocol_options: {$defaults: http1, default_host_for_http_10: localhost}
              local_reply_config:
                mappers:
                  - filter:
                      or_filter:
                        filters:
                          - {response_flag_filter: {flags: [UF]}}
                          - and_filter:
                              filters:
                                - {response_flag_filter: {flags: [UC]}}
                                - header_filter:
                                    header: {name: ":method", string_match: {safe_regex: {regex: "GET|HEAD|OPTIONS"}}}
                    headers_to_add:
                      - {append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-steerway-undelivered, value: "true"}}
                  - body_format_override: {text_format_source: {inline_string: "%RESPONSE_CODE_DETAILS%\n"}}
                    filter: {status_code_filter: {comparison: {value: {default_value: 403, runtime_key: steerway.status_403}}}}
              path_with_escaped_slashes_action: KEEP_UNCHANGED
              proxy_100_continue: true
              rds: {config_source: {$defaults: ads}, route_config_name: inbound/8080}
              request_headers_timeout: 10s
              server_header_transformation: PASS_THROUGH
              set_current_client_cert_details: {uri: true}
              stat_prefix: inbound_8080
              stream_idle_timeout: 0s
              upgrade_configs: [{upgrade_type: websocket}]
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              combined_validation_context:
                default_validation_context: {match_typed_subject_alt_names: [{matcher: {prefix: spiffe://}, san_type: URI}]}
                validation_context_sds_secret_config:
                  name: steerway/roots
                  sds_config:
                    api_config_source:
                      api_type: GRPC
                      grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                      set_node_on_first_message_only: true
                      transport_api_version: V3
                    initial_fetch_timeout: 0s
                    resource_api_version: V3
              tls_certificate_sds_secret_configs:
                - name: steerway/certificate
                  sds_config:
                    api_config_source:
                      api_type: GRPC
                      grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                      set_node_on_first_message_only: true
                      transport_api_version: V3
                    initial_fetch_timeout: 0s
                    resource_api_version: V3
              tls_params: {tls_maximum_protocol_version: TLSv1_3}
            disable_stateful_session_resumption: true
            disable_stateless_session_resumption: true
            require_client_certificate: true
        transport_socket_connect_timeout: 10s
      - filter_chain_match: {destination_port: 8080, transport_protocol: tls}
        filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              "@type": /envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
              access_log:
                - name: envoy.access_loggers.stdout
                  filter:
                    or_filter:
                      filters:
                        - {response_flag_filter: {}}
                        - {status_code_filter: {comparison: {value: {default_value: 403, runtime_key: steerway.status_403}}}}
                  typed_config:
                    "@type": /envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                    log_format:
                      json_format:
                        attempts: "%UPSTREAM_REQUEST_ATTEMPT_COUNT%"
                        backend: "%UPSTREAM_HOST%"
                        backend_error: "%UPSTREAM_TRANSPORT_FAILURE_REASON%"
                        bytes_received: "%BYTES_RECEIVED%"
                        bytes_sent: "%BYTES_SENT%"
                        caller: "%DOWNSTREAM_PEER_URI_SAN%"
                        client: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
                        destination: "%DOWNSTREAM_LOCAL_ADDRESS%"
                        details: "%RESPONSE_CODE_DETAILS%"
                        duration_ms: "%DURATION%"
                        flags: "%RESPONSE_FLAGS%"
                        grpc_status: "%TRAILER(GRPC-STATUS)%"
                        host: "%REQ(X-ENVOY-ORIGINAL-HOST?:AUTHORITY)%"
                        method: "%REQ(:METHOD)%"
                        path: "%PATH(NQ:ORIG_OR_PATH)%"
                        protocol: "%PROTOCOL%"
                        request_id: "%REQ(X-REQUEST-ID):128%"
                        route: "%ROUTE_NAME%"
                        service: "%CLUSTER_METADATA(steerway:service)%"
                        status: "%RESPONSE_CODE%"
                        time: "%START_TIME%"
                        trace_id: "%TRACE_ID%"
                        traceparent: "%REQ(TRACEPARENT):55%"
                        user_agent: "%REQ(USER-AGENT):256%"
              common_http_protocol_options: {idle_timeout: 3600s, max_headers_count: 1000}
              delayed_close_timeout: 0s
              forward_client_cert_details: SANITIZE_SET
              http2_protocol_options: {$defaults: http2-windows}
              http_filters:
                - {name: steerway.access, typed_config: {"@type": /envoy.extensions.filters.http.rbac.v3.RBAC, rules: {}}}
                - name: envoy.filters.http.router
                  typed_config: {"@type": /envoy.extensions.filters.http.router.v3.Router, suppress_envoy_headers: true}
              http_protocol_options: {$defaults: http1, default_host_for_http_10: localhost}
              local_reply_config:
                mappers:
                  - filter:
                      or_filter:
                        filters:
                          - {response_flag_filter: {flags: [UF]}}
                          - and_filter:
                              filters:
                                - {response_flag_filter: {flags: [UC]}}
                                - header_filter:
                                    header: {name: ":method", string_match: {safe_regex: {regex: "GET|HEAD|OPTIONS"}}}
                    headers_to_add:
                      - {append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-steerway-undelivered, value: "true"}}
                  - body_format_override: {text_format_source: {inline_string: "%RESPONSE_CODE_DETAILS%\n"}}
                    filter: {status_code_filter: {comparison: {value: {default_value: 403, runtime_key: steerway.status_403}}}}
              path_with_escaped_slashes_action: KEEP_UNCHANGED
              proxy_100_continue: true
              rds: {config_source: {$defaults: ads}, route_config_name: inbound/8080}
              request_headers_timeout: 10s
              server_header_transformation: PASS_THROUGH
              set_current_client_cert_details: {uri: true}
              stat_prefix: inbound_8080
              stream_idle_timeout: 0s
              upgrade_configs: [{upgrade_type: websocket}]
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2]
              combined_validation_context:
                default_validation_context: {match_typed_subject_alt_names: [{matcher: {prefix: spiffe://}, san_type: URI}]}
                validation_context_sds_secret_config:
                  name: steerway/roots
                  sds_config:
                    api_config_source:
                      api_type: GRPC
                      grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                      set_node_on_first_message_only: true
                      transport_api_version: V3
                    initial_fetch_timeout: 0s
                    resource_api_version: V3
              tls_certificate_sds_secret_configs:
                - name: steerway/certificate
                  sds_config:
                    api_config_source:
                      api_type: GRPC
                      grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                      set_node_on_first_message_only: true
                      transport_api_version: V3
                    initial_fetch_timeout: 0s
                    resource_api_version: V3
              tls_params: {tls_maximum_protocol_version: TLSv1_3}
            disable_stateful_session_resumption: true
            disable_stateless_session_resumption: true
            require_client_certificate: true
        transport_socket_connect_timeout: 10s
      - filter_chain_match: {destination_port: 8080, transport_protocol: raw_buffer}
        filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              "@type": /envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
              access_log:
                - name: envoy.access_loggers.stdout
                  filter:
                    or_filter:
                      filters:
                        - {response_flag_filter: {}}
                        - {status_code_filter: {comparison: {value: {default_value: 403, runtime_key: steerway.status_403}}}}
                  typed_config:
                    "@type": /envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                    log_format:
                      json_format:
                        attempts: "%UPSTREAM_REQUEST_ATTEMPT_COUNT%"
                        backend: "%UPSTREAM_HOST%"
                        backend_error: "%UPSTREAM_TRANSPORT_FAILURE_REASON%"
                        bytes_received: "%BYTES_RECEIVED%"
                        bytes_sent: "%BYTES_SENT%"
                        caller: "%DOWNSTREAM_PEER_URI_SAN%"
                        client: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
                        destination: "%DOWNSTREAM_LOCAL_ADDRESS%"
                        details: "%RESPONSE_CODE_DETAILS%"
                        duration_ms: "%DURATION%"
                        flags: "%RESPONSE_FLAGS%"
                        grpc_status: "%TRAILER(GRPC-STATUS)%"
                        host: "%REQ(X-ENVOY-ORIGINAL-HOST?:AUTHORITY)%"
                        method: "%REQ(:METHOD)%"
                        path: "%PATH(NQ:ORIG_OR_PATH)%"
                        protocol: "%PROTOCOL%"
                        request_id: "%REQ(X-REQUEST-ID):128%"
                        route: "%ROUTE_NAME%"
                        service: "%CLUSTER_METADATA(steerway:service)%"
                        status: "%RESPONSE_CODE%"
                        time: "%START_TIME%"
                        trace_id: "%TRACE_ID%"
                        traceparent: "%REQ(TRACEPARENT):55%"
                        user_agent: "%REQ(USER-AGENT):256%"
                - name: envoy.access_loggers.http_grpc
                  typed_config:
                    "@type": /envoy.extensions.access_loggers.grpc.v3.HttpGrpcAccessLogConfig
                    common_config:
                      grpc_service: {envoy_grpc: {authority: steerway, cluster_name: steerway_xds}}
                      log_name: plain text
                      transport_api_version: V3
              common_http_protocol_options: {idle_timeout: 3600s, max_headers_count: 1000}
              delayed_close_timeout: 0s
              forward_client_cert_details: SANITIZE_SET
              http2_protocol_options: {$defaults: http2-windows}
              http_filters:
                - {name: steerway.access, typed_config: {"@type": /envoy.extensions.filters.http.rbac.v3.RBAC, rules: {}}}
                - name: envoy.filters.http.router
                  typed_config: {"@type": /envoy.extensions.filters.http.router.v3.Router, suppress_envoy_headers: true}
              http_protocol_options: {$defaults: http1, default_host_for_http_10: localhost}
              local_reply_config:
                mappers:
                  - filter:
                      or_filter:
                        filters:
                          - {response_flag_filter: {flags: [UF]}}
                          - and_filter:
                              filters:
                                - {response_flag_filter: {flags: [UC]}}
                                - header_filter:
                                    header: {name: ":method", string_match: {safe_regex: {regex: "GET|HEAD|OPTIONS"}}}
                    headers_to_add:
                      - {append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-steerway-undelivered, value: "true"}}
                  - body_format_override: {text_format_source: {inline_string: "%RESPONSE_CODE_DETAILS%\n"}}
                    filter: {status_code_filter: {comparison: {value: {default_value: 403, runtime_key: steerway.status_403}}}}
              path_with_escaped_slashes_action: KEEP_UNCHANGED
              proxy_100_continue: true
              rds: {config_source: {$defaults: ads}, route_config_name: inbound/8080}
              request_headers_timeout: 10s
              server_header_transformation: PASS_THROUGH
              set_current_client_cert_details: {uri: true}
              stat_prefix: inbound_8080
              stream_idle_timeout: 0s
              upgrade_configs: [{upgrade_type: websocket}]
      - filter_chain_match: {application_protocols: [steerway], transport_protocol: tls}
        filters:
          - name: inbound/other
            config_discovery: {config_source: {$defaults: ads}, type_urls: [/envoy.extensions.filters.network.rbac.v3.RBAC]}
          - name: envoy.filters.network.tcp_proxy
            typed_config:
              "@type": /envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy
              access_log:
                - name: envoy.access_loggers.stdout
                  typed_config:
                    "@type": /envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                    log_format:
                      json_format:
                        attempts: "%UPSTREAM_REQUEST_ATTEMPT_COUNT%"
                        backend: "%UPSTREAM_HOST%"
                        backend_error: "%UPSTREAM_TRANSPORT_FAILURE_REASON%"
                        bytes_received: "%BYTES_RECEIVED%"
                        bytes_sent: "%BYTES_SENT%"
                        caller: "%DOWNSTREAM_PEER_URI_SAN%"
                        client: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
                        destination: "%DOWNSTREAM_LOCAL_ADDRESS%"
                        details: "%CONNECTION_TERMINATION_DETAILS%"
                        duration_ms: "%DURATION%"
                        flags: "%RESPONSE_FLAGS%"
                        host: "%REQUESTED_SERVER_NAME%"
                        protocol: TCP
                        service: "%CLUSTER_METADATA(steerway:service)%"
                        time: "%START_TIME%"
              cluster: (the application)
              idle_timeout: 0s
              stat_prefix: inbound_other
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              combined_validation_context:
                default_validation_context: {match_typed_subject_alt_names: [{matcher: {prefix: spiffe://}, san_type: URI}]}
                validation_context_sds_secret_config:
                  name: steerway/roots
                  sds_config:
                    api_config_source:
                      api_type: GRPC
                      grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                      set_node_on_first_message_only: true
                      transport_api_version: V3
                    initial_fetch_timeout: 0s
                    resource_api_version: V3
              tls_certificate_sds_secret_configs:
                - name: steerway/certificate
                  sds_config:
                    api_config_source:
                      api_type: GRPC
                      grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                      set_node_on_first_message_only: true
                      transport_api_version: V3
                    initial_fetch_timeout: 0s
                    resource_api_version: V3
              tls_params: {tls_maximum_protocol_version: TLSv1_3}
            disable_stateful_session_resumption: true
            disable_stateless_session_resumption: true
            require_client_certificate: true
        transport_socket_connect_timeout: 10s
      - filter_chain_match: {transport_protocol: tls}
        filters:
          - name: inbound/other
            config_discovery: {config_source: {$defaults: ads}, type_urls: [/envoy.extensions.filters.network.rbac.v3.RBAC]}
          - name: envoy.filters.network.tcp_proxy
            typed_config:
              "@type": /envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy
              access_log:
                - name: envoy.access_loggers.stdout
                  typed_config:
                    "@type": /envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                    log_format:
                      json_format:
                        attempts: "%UPSTREAM_REQUEST_ATTEMPT_COUNT%"
                        backend: "%UPSTREAM_HOST%"
                        backend_error: "%UPSTREAM_TRANSPORT_FAILURE_REASON%"
                        bytes_received: "%BYTES_RECEIVED%"
                        bytes_sent: "%BYTES_SENT%"
                        caller: "%DOWNSTREAM_PEER_URI_SAN%"
                        client: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
                        destination: "%DOWNSTREAM_LOCAL_ADDRESS%"
                        details: "%CONNECTION_TERMINATION_DETAILS%"
                        duration_ms: "%DURATION%"
                        flags: "%RESPONSE_FLAGS%"
                        host: "%REQUESTED_SERVER_NAME%"
                        protocol: TCP
                        service: "%CLUSTER_METADATA(steerway:service)%"
                        time: "%START_TIME%"
              cluster: (the application)
              idle_timeout: 0s
              stat_prefix: inbound_other
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2]
              combined_validation_context:
                default_validation_context: {match_typed_subject_alt_names: [{matcher: {prefix: spiffe://}, san_type: URI}]}
                validation_context_sds_secret_config:
                  name: steerway/roots
                  sds_config:
                    api_config_source:
                      api_type: GRPC
                      grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                      set_node_on_first_message_only: true
                      transport_api_version: V3
                    initial_fetch_timeout: 0s
                    resource_api_version: V3
              tls_certificate_sds_secret_configs:
                - name: steerway/certificate
                  sds_config:
                    api_config_source:
                      api_type: GRPC
                      grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                      set_node_on_first_message_only: true
                      transport_api_version: V3
                    initial_fetch_timeout: 0s
                    resource_api_version: V3
              tls_params: {tls_maximum_protocol_version: TLSv1_3}
            disable_stateful_session_resumption: true
            disable_stateless_session_resumption: true
            require_client_certificate: true
        transport_socket_connect_timeout: 10s
      - filter_chain_match: {transport_protocol: raw_buffer}
        filters:
          - name: inbound/other
            config_discovery: {config_source: {$defaults: ads}, type_urls: [/envoy.extensions.filters.network.rbac.v3.RBAC]}
          - name: envoy.filters.network.tcp_proxy
            typed_config:
              "@type": /envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy
              access_log:
                - name: envoy.access_loggers.stdout
                  typed_config:
                    "@type": /envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                    log_format:
                      json_format:
                        attempts: "%UPSTREAM_REQUEST_ATTEMPT_COUNT%"
                        backend: "%UPSTREAM_HOST%"
                        backend_error: "%UPSTREAM_TRANSPORT_FAILURE_REASON%"
                        bytes_received: "%BYTES_RECEIVED%"
                        bytes_sent: "%BYTES_SENT%"
                        caller: "%DOWNSTREAM_PEER_URI_SAN%"
                        client: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
                        destination: "%DOWNSTREAM_LOCAL_ADDRESS%"
                        details: "%CONNECTION_TERMINATION_DETAILS%"
                        duration_ms: "%DURATION%"
                        flags: "%RESPONSE_FLAGS%"
                        host: "%REQUESTED_SERVER_NAME%"
                        protocol: TCP
                        service: "%CLUSTER_METADATA(steerway:service)%"
                        time: "%START_TIME%"
                - name: envoy.access_loggers.tcp_grpc
                  typed_config:
                    "@type": /envoy.extensions.access_loggers.grpc.v3.TcpGrpcAccessLogConfig
                    common_config:
                      grpc_service: {envoy_grpc: {authority: steerway, cluster_name: steerway_xds}}
                      log_name: plain text
                      transport_api_version: V3
              access_log_options: {access_log_flush_interval: 300s, flush_access_log_on_connected: true}
              cluster: (no backend)
              idle_timeout: 0s
              stat_prefix: inbound_other
      - {filter_chain_match: {destination_port: 15006}}
    listener_filters:
      - name: envoy.filters.listener.original_dst
        typed_config: {"@type": /envoy.extensions.filters.listener.original_dst.v3.OriginalDst}
      - name: envoy.filters.listener.tls_inspector
        typed_config: {"@type": /envoy.extensions.filters.listener.tls_inspector.v3.TlsInspector}
    listener_filters_timeout: 1s
  Listener outbound:
    $defaults: listener
    address: {socket_address: {address: 127.0.0.1, port_value: 15001}}
    filter_chain_matcher:
      matcher_tree:
        custom_match:
          name: ranges
          typed_config:
            "@type": /xds.type.matcher.v3.IPMatcher
            range_matchers:
              - on_match: {action: {name: loopback, typed_config: {"@type": /google.protobuf.StringValue, value: loopback}}}
                ranges: [{address_prefix: 127.0.0.1, prefix_len: 32}, {address_prefix: "::1", prefix_len: 128}]
              - on_match: {action: {name: mesh, typed_config: {"@type": /google.protobuf.StringValue, value: mesh}}}
                ranges: [{address_prefix: 10.96.0.0, prefix_len: 16}, {address_prefix: 10.244.0.0, prefix_len: 16}]
        input:
          name: destination
          typed_config: {"@type": /envoy.extensions.matching.common_inputs.network.v3.DestinationIPInput}
      on_no_match: {action: {name: passthrough, typed_config: {"@type": /google.protobuf.StringValue, value: passthrough}}}
    filter_chains:
      - name: mesh
        filters:
          - name: envoy.tcp_proxy.cluster
            typed_config:
              "@type": /envoy.extensions.filters.network.set_filter_state.v3.Config
              on_new_connection:
                - format_string: {text_format_source: {inline_string: "%DOWNSTREAM_LOCAL_ADDRESS%"}}
                  object_key: envoy.tcp_proxy.cluster
          - name: envoy.filters.network.tcp_proxy
            typed_config:
              $defaults: tcp-proxy
              access_log:
                - name: envoy.access_loggers.stdout
                  filter:
                    or_filter:
                      filters:
                        - {response_flag_filter: {}}
                        - {status_code_filter: {comparison: {value: {default_value: 403, runtime_key: steerway.status_403}}}}
                  typed_config:
                    "@type": /envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                    log_format:
                      json_format:
                        attempts: "%UPSTREAM_REQUEST_ATTEMPT_COUNT%"
                        backend: "%UPSTREAM_HOST%"
                        backend_error: "%UPSTREAM_TRANSPORT_FAILURE_REASON%"
                        bytes_received: "%BYTES_RECEIVED%"
                        bytes_sent: "%BYTES_SENT%"
                        caller: "%DOWNSTREAM_PEER_URI_SAN%"
                        client: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
                        destination: "%DOWNSTREAM_LOCAL_ADDRESS%"
                        details: "%CONNECTION_TERMINATION_DETAILS%"
                        duration_ms: "%DURATION%"
                        flags: "%RESPONSE_FLAGS%"
                        host: "%REQUESTED_SERVER_NAME%"
                        protocol: TCP
                        service: "%CLUSTER_METADATA(steerway:service)%"
                        time: "%START_TIME%"
              cluster: (no backend)
              idle_timeout: 0s
              on_demand:
                odcds_config:
                  api_config_source:
                    api_type: DELTA_GRPC
                    grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                    set_node_on_first_message_only: true
                    transport_api_version: V3
                  initial_fetch_timeout: 0.001s
                  resource_api_version: V3
                timeout: 5s
              stat_prefix: outbound
      - name: passthrough
        filters:
          - name: envoy.filters.network.tcp_proxy
            typed_config:
              "@type": /envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy
              access_log:
                - name: envoy.access_loggers.stdout
                  filter:
                    or_filter:
                      filters:
                        - {response_flag_filter: {}}
                        - {status_code_filter: {comparison: {value: {default_value: 403, runtime_key: steerway.status_403}}}}
                  typed_config:
                    "@type": /envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                    log_format:
                      json_format:
                        attempts: "%UPSTREAM_REQUEST_ATTEMPT_COUNT%"
                        backend: "%UPSTREAM_HOST%"
                        backend_error: "%UPSTREAM_TRANSPORT_FAILURE_REASON%"
                        bytes_received: "%BYTES_RECEIVED%"
                        bytes_sent: "%BYTES_SENT%"
                        caller: "%DOWNSTREAM_PEER_URI_SAN%"
                        client: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
                        destination: "%DOWNSTREAM_LOCAL_ADDRESS%"
                        details: "%CONNECTION_TERMINATION_DETAILS%"
                        duration_ms: "%DURATION%"
                        flags: "%RESPONSE_FLAGS%"
                        host: "%REQUESTED_SERVER_NAME%"
                        protocol: TCP
                        service: "%CLUSTER_METADATA(steerway:service)%"
                        time: "%START_TIME%"
              backoff_options: {base_interval: 0.010s, max_interval: 0.100s}
              cluster: (outside the mesh)
              hash_policy: [{source_ip: {}}]
              idle_timeout: 0s
              stat_prefix: passthrough
      - {name: loopback}
    listener_filters:
      - name: envoy.filters.listener.original_dst
        typed_config: {"@type": /envoy.extensions.filters.listener.original_dst.v3.OriginalDst}
  RouteConfiguration inbound/8080:
    virtual_hosts:
      - name: inbound
        domains: ["*"]
        routes:
          - match: {prefix: ""}
            route: {cluster: (the application), retry_policy: {retry_on: reset-before-request}, timeout: 0s}
            typed_per_filter_config:
              steerway.access:
                "@type": /envoy.extensions.filters.http.rbac.v3.RBACPerRoute
                rbac:
                  rules:
                    action: DENY
                    policies:
                      (mutual TLS is strict):
                        permissions: [{any: true}]
                        principals: [{not_id: {authenticated: {principal_name: {safe_regex: {regex: .+}}}}}]
  TypedExtensionConfig inbound/other:
    typed_config:
      "@type": /envoy.extensions.filters.network.rbac.v3.RBAC
      rules:
        action: DENY
        policies:
          (mutual TLS is strict):
            permissions: [{any: true}]
            principals: [{not_id: {authenticated: {principal_name: {safe_regex: {regex: .+}}}}}]
      stat_prefix: inbound_other.
  Cluster (outside the mesh):
    $defaults: buffer no-limits to-http1
    alt_stat_name: outside_the_mesh
    connect_timeout: 10s
    lb_policy: CLUSTER_PROVIDED
    type: ORIGINAL_DST
    upstream_bind_config: {socket_options: [{name: "12", int_value: "5", level: "1"}]}
    upstream_connection_options: {tcp_keepalive: {keepalive_interval: 5, keepalive_probes: 3, keepalive_time: 10}}
  Cluster (the application):
    $defaults: buffer no-limits
    alt_stat_name: the_application
    connect_timeout: 1.800s
    lb_policy: CLUSTER_PROVIDED
    type: ORIGINAL_DST
    typed_extension_protocol_options:
      envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
        "@type": /envoy.extensions.upstreams.http.v3.HttpProtocolOptions
        common_http_protocol_options: {idle_timeout: 4s, max_headers_count: 1000}
        use_downstream_protocol_config:
          http2_protocol_options: {$defaults: http2-windows, connection_keepalive: {interval: 310s, timeout: 20s}}
          http_protocol_options: {}
    upstream_bind_config: {socket_options: [{name: "12", int_value: "3", level: "1"}]}
    upstream_connection_options: {tcp_keepalive: {keepalive_interval: 5, keepalive_probes: 3, keepalive_time: 10}}
the sidecar of default/web:
  Listener cart.default.svc.cluster.local:80:
    $defaults: buffer
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              "@type": /envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
              access_log:
                - name: envoy.access_loggers.stdout
                  filter:
                    or_filter:
                      filters:
                        - {response_flag_filter: {}}
                        - {status_code_filter: {comparison: {value: {default_value: 403, runtime_key: steerway.status_403}}}}
                  typed_config:
                    "@type": /envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                    log_format:
                      json_format:
                        attempts: "%UPSTREAM_REQUEST_ATTEMPT_COUNT%"
                        backend: "%UPSTREAM_HOST%"
                        backend_error: "%UPSTREAM_TRANSPORT_FAILURE_REASON%"
                        bytes_received: "%BYTES_RECEIVED%"
                        bytes_sent: "%BYTES_SENT%"
                        caller: "%DOWNSTREAM_PEER_URI_SAN%"
                        client: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
                        destination: "%DOWNSTREAM_LOCAL_ADDRESS%"
                        details: "%RESPONSE_CODE_DETAILS%"
                        duration_ms: "%DURATION%"
                        flags: "%RESPONSE_FLAGS%"
                        grpc_status: "%TRAILER(GRPC-STATUS)%"
                        host: "%REQ(X-ENVOY-ORIGINAL-HOST?:AUTHORITY)%"
                        method: "%REQ(:METHOD)%"
                        path: "%PATH(NQ:ORIG_OR_PATH)%"
                        protocol: "%PROTOCOL%"
                        request_id: "%REQ(X-REQUEST-ID):128%"
                        route: "%ROUTE_NAME%"
                        service: "%CLUSTER_METADATA(steerway:service)%"
                        status: "%RESPONSE_CODE%"
                        time: "%START_TIME%"
                        trace_id: "%TRACE_ID%"
                        traceparent: "%REQ(TRACEPARENT):55%"
                        user_agent: "%REQ(USER-AGENT):256%"
              common_http_protocol_options: {idle_timeout: 3600s, max_headers_count: 1000}
              delayed_close_timeout: 0s
              http2_protocol_options: {$defaults: http2-windows}
              http_filters:
                - name: steerway.select
                  disabled: true
                  typed_config: {"@type": /envoy.extensions.filters.http.set_filter_state.v3.Config}
                - {name: steerway.error_pages, disabled: true, typed_config: {"@type": /envoy.extensions.filters.http.lua.v3.Lua}}
                - name: steerway.request
                  typed_config: {"@type": /envoy.extensions.filters.http.lua.v3.Lua, clear_route_cache: false}
                - name: envoy.filters.http.grpc_web
                  disabled: true
                  typed_config: {"@type": /envoy.extensions.filters.http.grpc_web.v3.GrpcWeb}
                - name: envoy.filters.http.cors
                  disabled: true
                  typed_config: {"@type": /envoy.extensions.filters.http.cors.v3.Cors}
                - name: steerway.client_rate_limit
                  disabled: true
                  typed_config: {"@type": /envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit, stat_prefix: unused}
                - name: steerway.script
                  disabled: true
                  typed_config: {"@type": /envoy.extensions.filters.http.lua.v3.Lua, clear_route_cache: false}
                - name: steerway.rate_limit
                  disabled: true
                  typed_config: {"@type": /envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit, stat_prefix: unused}
                - name: steerway.gzip
                  disabled: true
                  typed_config:
                    "@type": /envoy.extensions.filters.http.compressor.v3.Compressor
                    compressor_library:
                      name: gzip
                      typed_config: {"@type": /envoy.extensions.compression.gzip.compressor.v3.Gzip, window_bits: 15}
                    response_direction_config: {common_config: {min_content_length: 256}, uncompressible_response_codes: [206]}
                - name: steerway.brotli
                  disabled: true
                  typed_config:
                    "@type": /envoy.extensions.filters.http.compressor.v3.Compressor
                    compressor_library:
                      name: brotli
                      typed_config: {"@type": /envoy.extensions.compression.brotli.compressor.v3.Brotli}
                    response_direction_config: {common_config: {min_content_length: 256}, uncompressible_response_codes: [206]}
                - name: envoy.filters.http.router
                  typed_config:
                    "@type": /envoy.extensions.filters.http.router.v3.Router
                    upstream_http_filters:
                      - name: steerway.attempt
                        typed_config:
                          "@type": /envoy.extensions.common.matching.v3.ExtensionWithMatcher
                          extension_config:
                            name: steerway.attempt
                            typed_config: {"@type": /envoy.extensions.filters.http.lua.v3.Lua, clear_route_cache: false}
                          xds_matcher:
                            matcher_list:
                              matchers:
                                - on_match:
                                    action:
                                      name: skip
                                      typed_config: {"@type": /envoy.extensions.filters.common.matcher.action.v3.SkipFilter}
                                  predicate:
                                    not_matcher:
                                      single_predicate:
                                        input:
                                          name: header
                                          typed_config:
                                            "@type": /envoy.type.matcher.v3.HttpRequestHeaderMatchInput
                                            header_name: x-envoy-is-timeout-retry
                                        value_match: {exact: "true"}
                      - name: envoy.filters.http.upstream_codec
                        typed_config: {"@type": /envoy.extensions.filters.http.upstream_codec.v3.UpstreamCodec}
              http_protocol_options: {$defaults: http1, default_host_for_http_10: localhost}
              path_with_escaped_slashes_action: KEEP_UNCHANGED
              proxy_100_continue: true
              rds: {config_source: {$defaults: ads}, route_config_name: cart.default.svc.cluster.local:80}
              request_headers_timeout: 10s
              server_header_transformation: PASS_THROUGH
              stat_prefix: cart_default_svc_cluster_local_80
              stream_idle_timeout: 300s
              upgrade_configs: [{upgrade_type: websocket}]
    internal_listener: {}
    stat_prefix: cart_default_svc_cluster_local_80
  Listener inbound:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 15006}}
    continue_on_listener_filters_timeout: true
    filter_chains:
      - filter_chain_match: {application_protocols: [steerway], transport_protocol: tls}
        filters:
          - name: inbound/other
            config_discovery: {config_source: {$defaults: ads}, type_urls: [/envoy.extensions.filters.network.rbac.v3.RBAC]}
          - name: envoy.filters.network.tcp_proxy
            typed_config:
              "@type": /envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy
              access_log:
                - name: envoy.access_loggers.stdout
                  typed_config:
                    "@type": /envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                    log_format:
                      json_format:
                        attempts: "%UPSTREAM_REQUEST_ATTEMPT_COUNT%"
                        backend: "%UPSTREAM_HOST%"
                        backend_error: "%UPSTREAM_TRANSPORT_FAILURE_REASON%"
                        bytes_received: "%BYTES_RECEIVED%"
                        bytes_sent: "%BYTES_SENT%"
                        caller: "%DOWNSTREAM_PEER_URI_SAN%"
                        client: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
                        destination: "%DOWNSTREAM_LOCAL_ADDRESS%"
                        details: "%CONNECTION_TERMINATION_DETAILS%"
                        duration_ms: "%DURATION%"
                        flags: "%RESPONSE_FLAGS%"
                        host: "%REQUESTED_SERVER_NAME%"
                        protocol: TCP
                        service: "%CLUSTER_METADATA(steerway:service)%"
                        time: "%START_TIME%"
              cluster: (the application)
              idle_timeout: 0s
              stat_prefix: inbound_other
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              combined_validation_context:
                default_validation_context: {match_typed_subject_alt_names: [{matcher: {prefix: spiffe://}, san_type: URI}]}
                validation_context_sds_secret_config:
                  name: steerway/roots
                  sds_config:
                    api_config_source:
                      api_type: GRPC
                      grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                      set_node_on_first_message_only: true
                      transport_api_version: V3
                    initial_fetch_timeout: 0s
                    resource_api_version: V3
              tls_certificate_sds_secret_configs:
                - name: steerway/certificate
                  sds_config:
                    api_config_source:
                      api_type: GRPC
                      grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                      set_node_on_first_message_only: true
                      transport_api_version: V3
                    initial_fetch_timeout: 0s
                    resource_api_version: V3
              tls_params: {tls_maximum_protocol_version: TLSv1_3}
            disable_stateful_session_resumption: true
            disable_stateless_session_resumption: true
            require_client_certificate: true
        transport_socket_connect_timeout: 10s
      - filter_chain_match: {transport_protocol: tls}
        filters:
          - name: inbound/other
            config_discovery: {config_source: {$defaults: ads}, type_urls: [/envoy.extensions.filters.network.rbac.v3.RBAC]}
          - name: envoy.filters.network.tcp_proxy
            typed_config:
              "@type": /envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy
              access_log:
                - name: envoy.access_loggers.stdout
                  typed_config:
                    "@type": /envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                    log_format:
                      json_format:
                        attempts: "%UPSTREAM_REQUEST_ATTEMPT_COUNT%"
                        backend: "%UPSTREAM_HOST%"
                        backend_error: "%UPSTREAM_TRANSPORT_FAILURE_REASON%"
                        bytes_received: "%BYTES_RECEIVED%"
                        bytes_sent: "%BYTES_SENT%"
                        caller: "%DOWNSTREAM_PEER_URI_SAN%"
                        client: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
                        destination: "%DOWNSTREAM_LOCAL_ADDRESS%"
                        details: "%CONNECTION_TERMINATION_DETAILS%"
                        duration_ms: "%DURATION%"
                        flags: "%RESPONSE_FLAGS%"
                        host: "%REQUESTED_SERVER_NAME%"
                        protocol: TCP
                        service: "%CLUSTER_METADATA(steerway:service)%"
                        time: "%START_TIME%"
              cluster: (the application)
              idle_timeout: 0s
              stat_prefix: inbound_other
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2]
              combined_validation_context:
                default_validation_context: {match_typed_subject_alt_names: [{matcher: {prefix: spiffe://}, san_type: URI}]}
                validation_context_sds_secret_config:
                  name: steerway/roots
                  sds_config:
                    api_config_source:
                      api_type: GRPC
                      grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                      set_node_on_first_message_only: true
                      transport_api_version: V3
                    initial_fetch_timeout: 0s
                    resource_api_version: V3
              tls_certificate_sds_secret_configs:
                - name: steerway/certificate
                  sds_config:
                    api_config_source:
                      api_type: GRPC
                      grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                      set_node_on_first_message_only: true
                      transport_api_version: V3
                    initial_fetch_timeout: 0s
                    resource_api_version: V3
              tls_params: {tls_maximum_protocol_version: TLSv1_3}
            disable_stateful_session_resumption: true
            disable_stateless_session_resumption: true
            require_client_certificate: true
        transport_socket_connect_timeout: 10s
      - filter_chain_match: {transport_protocol: raw_buffer}
        filters:
          - name: inbound/other
            config_discovery: {config_source: {$defaults: ads}, type_urls: [/envoy.extensions.filters.network.rbac.v3.RBAC]}
          - name: envoy.filters.network.tcp_proxy
            typed_config:
              "@type": /envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy
              access_log:
                - name: envoy.access_loggers.stdout
                  typed_config:
                    "@type": /envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                    log_format:
                      json_format:
                        attempts: "%UPSTREAM_REQUEST_ATTEMPT_COUNT%"
                        backend: "%UPSTREAM_HOST%"
                        backend_error: "%UPSTREAM_TRANSPORT_FAILURE_REASON%"
                        bytes_received: "%BYTES_RECEIVED%"
                        bytes_sent: "%BYTES_SENT%"
                        caller: "%DOWNSTREAM_PEER_URI_SAN%"
                        client: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
                        destination: "%DOWNSTREAM_LOCAL_ADDRESS%"
                        details: "%CONNECTION_TERMINATION_DETAILS%"
                        duration_ms: "%DURATION%"
                        flags: "%RESPONSE_FLAGS%"
                        host: "%REQUESTED_SERVER_NAME%"
                        protocol: TCP
                        service: "%CLUSTER_METADATA(steerway:service)%"
                        time: "%START_TIME%"
                - name: envoy.access_loggers.tcp_grpc
                  typed_config:
                    "@type": /envoy.extensions.access_loggers.grpc.v3.TcpGrpcAccessLogConfig
                    common_config:
                      grpc_service: {envoy_grpc: {authority: steerway, cluster_name: steerway_xds}}
                      log_name: plain text
                      transport_api_version: V3
              access_log_options: {access_log_flush_interval: 300s, flush_access_log_on_connected: true}
              cluster: (no backend)
              idle_timeout: 0s
              stat_prefix: inbound_other
      - {filter_chain_match: {destination_port: 15006}}
    listener_filters:
      - name: envoy.filters.listener.original_dst
        typed_config: {"@type": /envoy.extensions.filters.listener.original_dst.v3.OriginalDst}
      - name: envoy.filters.listener.tls_inspector
        typed_config: {"@type": /envoy.extensions.filters.listener.tls_inspector.v3.TlsInspector}
    listener_filters_timeout: 1s
  Listener outbound:
    $defaults: listener
    address: {socket_address: {address: 127.0.0.1, port_value: 15001}}
    filter_chain_matcher:
      matcher_tree:
        custom_match:
          name: ranges
          typed_config:
            "@type": /xds.type.matcher.v3.IPMatcher
            range_matchers:
              - on_match: {action: {name: loopback, typed_config: {"@type": /google.protobuf.StringValue, value: loopback}}}
                ranges: [{address_prefix: 127.0.0.1, prefix_len: 32}, {address_prefix: "::1", prefix_len: 128}]
              - on_match: {action: {name: mesh, typed_config: {"@type": /google.protobuf.StringValue, value: mesh}}}
                ranges: [{address_prefix: 10.96.0.0, prefix_len: 16}, {address_prefix: 10.244.0.0, prefix_len: 16}]
        input:
          name: destination
          typed_config: {"@type": /envoy.extensions.matching.common_inputs.network.v3.DestinationIPInput}
      on_no_match: {action: {name: passthrough, typed_config: {"@type": /google.protobuf.StringValue, value: passthrough}}}
    filter_chains:
      - name: mesh
        filters:
          - name: envoy.tcp_proxy.cluster
            typed_config:
              "@type": /envoy.extensions.filters.network.set_filter_state.v3.Config
              on_new_connection:
                - format_string: {text_format_source: {inline_string: "%DOWNSTREAM_LOCAL_ADDRESS%"}}
                  object_key: envoy.tcp_proxy.cluster
          - name: envoy.filters.network.tcp_proxy
            typed_config:
              $defaults: tcp-proxy
              access_log:
                - name: envoy.access_loggers.stdout
                  filter:
                    or_filter:
                      filters:
                        - {response_flag_filter: {}}
                        - {status_code_filter: {comparison: {value: {default_value: 403, runtime_key: steerway.status_403}}}}
                  typed_config:
                    "@type": /envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                    log_format:
                      json_format:
                        attempts: "%UPSTREAM_REQUEST_ATTEMPT_COUNT%"
                        backend: "%UPSTREAM_HOST%"
                        backend_error: "%UPSTREAM_TRANSPORT_FAILURE_REASON%"
                        bytes_received: "%BYTES_RECEIVED%"
                        bytes_sent: "%BYTES_SENT%"
                        caller: "%DOWNSTREAM_PEER_URI_SAN%"
                        client: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
                        destination: "%DOWNSTREAM_LOCAL_ADDRESS%"
                        details: "%CONNECTION_TERMINATION_DETAILS%"
                        duration_ms: "%DURATION%"
                        flags: "%RESPONSE_FLAGS%"
                        host: "%REQUESTED_SERVER_NAME%"
                        protocol: TCP
                        service: "%CLUSTER_METADATA(steerway:service)%"
                        time: "%START_TIME%"
              cluster: (no backend)
              idle_timeout: 0s
              on_demand:
                odcds_config:
                  api_config_source:
                    api_type: DELTA_GRPC
                    grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                    set_node_on_first_message_only: true
                    transport_api_version: V3
                  initial_fetch_timeout: 0.001s
                  resource_api_version: V3
                timeout: 5s
              stat_prefix: outbound
      - name: passthrough
        filters:
          - name: envoy.filters.network.tcp_proxy
            typed_config:
              "@type": /envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy
              access_log:
                - name: envoy.access_loggers.stdout
                  filter:
                    or_filter:
                      filters:
                        - {response_flag_filter: {}}
                        - {status_code_filter: {comparison: {value: {default_value: 403, runtime_key: steerway.status_403}}}}
                  typed_config:
                    "@type": /envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                    log_format:
                      json_format:
                        attempts: "%UPSTREAM_REQUEST_ATTEMPT_COUNT%"
                        backend: "%UPSTREAM_HOST%"
                        backend_error: "%UPSTREAM_TRANSPORT_FAILURE_REASON%"
                        bytes_received: "%BYTES_RECEIVED%"
                        bytes_sent: "%BYTES_SENT%"
                        caller: "%DOWNSTREAM_PEER_URI_SAN%"
                        client: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
                        destination: "%DOWNSTREAM_LOCAL_ADDRESS%"
                        details: "%CONNECTION_TERMINATION_DETAILS%"
                        duration_ms: "%DURATION%"
                        flags: "%RESPONSE_FLAGS%"
                        host: "%REQUESTED_SERVER_NAME%"
                        protocol: TCP
                        service: "%CLUSTER_METADATA(steerway:service)%"
                        time: "%START_TIME%"
              backoff_options: {base_interval: 0.010s, max_interval: 0.100s}
              cluster: (outside the mesh)
              hash_policy: [{source_ip: {}}]
              idle_timeout: 0s
              stat_prefix: passthrough
      - {name: loopback}
    listener_filters:
      - name: envoy.filters.listener.original_dst
        typed_config: {"@type": /envoy.extensions.filters.listener.original_dst.v3.OriginalDst}
  RouteConfiguration cart.default.svc.cluster.local:80:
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
          - name: cart.default.svc.cluster.local:80
            match: {prefix: /}
            response_headers_to_remove: [x-steerway-undelivered]
            route:
              cluster: cart.default.svc.cluster.local:80
              retry_policy:
                $defaults: other-hosts six-attempts
                per_try_timeout: 15s
                retriable_headers: [{name: x-steerway-undelivered, present_match: true}]
                retry_on: "connect-failure,refused-stream,reset-before-request,retriable-headers"
              timeout: 0s
  TypedExtensionConfig inbound/other:
    typed_config:
      "@type": /envoy.extensions.filters.network.rbac.v3.RBAC
      rules:
        action: DENY
        policies:
          (mutual TLS is strict):
            permissions: [{any: true}]
            principals: [{not_id: {authenticated: {principal_name: {safe_regex: {regex: .+}}}}}]
      stat_prefix: inbound_other.
  Cluster (outside the mesh):
    $defaults: buffer no-limits to-http1
    alt_stat_name: outside_the_mesh
    connect_timeout: 10s
    lb_policy: CLUSTER_PROVIDED
    type: ORIGINAL_DST
    upstream_bind_config: {socket_options: [{name: "12", int_value: "5", level: "1"}]}
    upstream_connection_options: {tcp_keepalive: {keepalive_interval: 5, keepalive_probes: 3, keepalive_time: 10}}
  Cluster (the application):
    $defaults: buffer no-limits
    alt_stat_name: the_application
    connect_timeout: 1.800s
    lb_policy: CLUSTER_PROVIDED
    type: ORIGINAL_DST
    typed_extension_protocol_options:
      envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
        "@type": /envoy.extensions.upstreams.http.v3.HttpProtocolOptions
        common_http_protocol_options: {idle_timeout: 4s, max_headers_count: 1000}
        use_downstream_protocol_config:
          http2_protocol_options: {$defaults: http2-windows, connection_keepalive: {interval: 310s, timeout: 20s}}
          http_protocol_options: {}
    upstream_bind_config: {socket_options: [{name: "12", int_value: "3", level: "1"}]}
    upstream_connection_options: {tcp_keepalive: {keepalive_interval: 5, keepalive_probes: 3, keepalive_time: 10}}
  Cluster 10.244.0.2:8080:
    $defaults: buffer no-limits to-http1
    alt_stat_name: 10_244_0_2_8080
    connect_timeout: 1.800s
    load_assignment:
      cluster_name: 10.244.0.2:8080
      endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: 10.244.0.2, port_value: 8080}}}}]}]
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          alpn_protocols: [steerway, h2]
          combined_validation_context:
            default_validation_context:
              match_typed_subject_alt_names: [{matcher: {exact: spiffe://cluster.local/ns/default/sa/cart}, san_type: URI}]
            validation_context_sds_secret_config:
              name: steerway/roots
              sds_config:
                api_config_source:
                  api_type: GRPC
                  grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                  set_node_on_first_message_only: true
                  transport_api_version: V3
                initial_fetch_timeout: 0s
                resource_api_version: V3
          tls_certificate_sds_secret_configs:
            - name: steerway/certificate
              sds_config:
                api_config_source:
                  api_type: GRPC
                  grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                  set_node_on_first_message_only: true
                  transport_api_version: V3
                initial_fetch_timeout: 0s
                resource_api_version: V3
          tls_params: {tls_maximum_protocol_version: TLSv1_3}
        max_session_keys: 0
    type: STATIC
    upstream_bind_config: {socket_options: [{name: "12", int_value: "5", level: "1"}]}
    upstream_connection_options: {tcp_keepalive: {keepalive_interval: 5, keepalive_probes: 3, keepalive_time: 10}}
  Cluster 10.244.9.9:80:
    $defaults: buffer no-limits to-http1
    alt_stat_name: 10_244_9_9_80
    connect_timeout: 1.800s
    load_assignment:
      cluster_name: 10.244.9.9:80
      endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: 10.244.9.9, port_value: 80}}}}]}]
    type: STATIC
    upstream_bind_config: {socket_options: [{name: "12", int_value: "5", level: "1"}]}
    upstream_connection_options: {tcp_keepalive: {keepalive_interval: 5, keepalive_probes: 3, keepalive_time: 10}}
  Cluster 10.96.0.1:80:
    $defaults: buffer no-limits to-http1
    alt_stat_name: 10_96_0_1_80
    connect_timeout: 1.800s
    load_assignment:
      cluster_name: 10.96.0.1:80
      endpoints:
        - lb_endpoints:
            - {endpoint: {address: {envoy_internal_address: {server_listener_name: cart.default.svc.cluster.local:80}}}}
    type: STATIC
  Cluster 10.96.0.2:5432:
    $defaults: cluster buffer no-limits plaintext least-request panic
    alt_stat_name: db_default_svc_cluster_local_5432/tcp
    eds_cluster_config: {eds_config: {$defaults: ads}, service_name: db.default.svc.cluster.local:5432}
    metadata: {filter_metadata: {steerway: {service: db.default.svc.cluster.local:5432}}}
    outlier_detection:
      $defaults: brief-ejection
      consecutive_local_origin_failure: 1
      enforcing_consecutive_5xx: 100
      max_ejection_percent: 100
    type: EDS
    typed_extension_protocol_options:
      envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
        "@type": /envoy.extensions.upstreams.http.v3.HttpProtocolOptions
        common_http_protocol_options: {idle_timeout: 4s, max_headers_count: 1000}
        use_downstream_protocol_config:
          http2_protocol_options: {$defaults: http2-windows, connection_keepalive: {interval: 310s, timeout: 20s}}
          http_protocol_options: {}
    upstream_bind_config: {socket_options: [{name: "12", int_value: "5", level: "1"}]}
  Cluster cart.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits least-request panic outliers
    alt_stat_name: cart_default_svc_cluster_local_80
    connect_timeout: 1.800s
    transport_socket_matches:
      - name: member
        match: {member: true}
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
            common_tls_context:
              alpn_protocols: [steerway, h2]
              combined_validation_context:
                default_validation_context:
                  match_typed_subject_alt_names: [{matcher: {exact: spiffe://cluster.local/ns/default/sa/cart}, san_type: URI}]
                validation_context_sds_secret_config:
                  name: steerway/roots
                  sds_config:
                    api_config_source:
                      api_type: GRPC
                      grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                      set_node_on_first_message_only: true
                      transport_api_version: V3
                    initial_fetch_timeout: 0s
                    resource_api_version: V3
              tls_certificate_sds_secret_configs:
                - name: steerway/certificate
                  sds_config:
                    api_config_source:
                      api_type: GRPC
                      grpc_services: [{envoy_grpc: {cluster_name: steerway_xds}}]
                      set_node_on_first_message_only: true
                      transport_api_version: V3
                    initial_fetch_timeout: 0s
                    resource_api_version: V3
              tls_params: {tls_maximum_protocol_version: TLSv1_3}
            max_session_keys: 0
    typed_extension_protocol_options:
      envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
        "@type": /envoy.extensions.upstreams.http.v3.HttpProtocolOptions
        common_http_protocol_options: {idle_timeout: 4s, max_headers_count: 1000}
        use_downstream_protocol_config:
          http2_protocol_options: {$defaults: http2-windows, connection_keepalive: {interval: 310s, timeout: 20s}}
          http_protocol_options: {}
    upstream_bind_config: {socket_options: [{name: "12", int_value: "5", level: "1"}]}
--- # step 2
the sidecar of default/cart:
  RouteConfiguration inbound/8080:
    virtual_hosts:
      - name: inbound
        domains: ["*"]
        routes:
          - match: {prefix: ""}
            route: {cluster: (the application), retry_policy: {retry_on: reset-before-request}, timeout: 0s}
            typed_per_filter_config:
              steerway.access:
                "@type": /envoy.extensions.filters.http.rbac.v3.RBACPerRoute
                rbac:
                  rules:
                    action: DENY
                    policies:
                      (mutual TLS is strict):
                        permissions: [{any: true}]
                        principals: [{not_id: {authenticated: {principal_name: {safe_regex: {regex: .+}}}}}]
                      "cart.default.svc.cluster.local:80: no rule of allow matches":
                        permissions: [{any: true}]
                        principals:
                          - and_ids:
                              ids:
                                - {any: true}
                                - not_id:
                                    and_ids:
                                      ids:
                                        - {authenticated: {principal_name: {prefix: spiffe://cluster.local/ns/default/sa/}}}
                                        - {header: {name: ":method", string_match: {exact: GET}}}
                      "cart.default.svc.cluster.local:80: rule 1 of deny":
                        permissions: [{any: true}]
                        principals:
                          - or_ids:
                              ids:
                                - {url_path: {path: {prefix: /admin/}}}
                                - url_path:
                                    path:
                                      safe_regex:
                                        regex: "(?is)[^/].*|.*(//|\\\\|/\\.\\.?([/;]|$)|;|%(2[d-f]|3[0-9]|[46][1-9a-f]|[57][0-9a]|5c|5f|7e)).*"
                                - {not_id: {url_path: {path: {safe_regex: {regex: "(?s).*"}}}}}
  TypedExtensionConfig inbound/other:
    typed_config:
      "@type": /envoy.extensions.filters.network.rbac.v3.RBAC
      rules:
        action: DENY
        policies:
          (mutual TLS is strict):
            permissions: [{any: true}]
            principals: [{not_id: {authenticated: {principal_name: {safe_regex: {regex: .+}}}}}]
          "cart.default.svc.cluster.local:80: no rule of allow matches": {permissions: [{any: true}], principals: [{any: true}]}
          "cart.default.svc.cluster.local:80: rule 1 of deny": {permissions: [{any: true}], principals: [{any: true}]}
      stat_prefix: inbound_other.
