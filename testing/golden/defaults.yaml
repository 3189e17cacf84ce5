# Fields that most resources repeat. Where a map in an xds.yaml has all the fields of an entry, with exactly these
# values, `$defaults: NAME` takes their place. `$name` is the resource's name. This file is part of the snapshots.

ads: {ads: {}, initial_fetch_timeout: 0s, resource_api_version: V3}

# Envoy's listeners
listener:
  per_connection_buffer_limit_bytes: 32768
  socket_options:
    - {name: "9", int_value: "1", level: "1"}
    - {name: "4", int_value: "45", level: "6"}
    - {name: "5", int_value: "9", level: "6"}
    - {name: "6", int_value: "5", level: "6"}
http2-windows: {initial_connection_window_size: 2147483647, initial_stream_window_size: 1048576, max_concurrent_streams: 1000}
http1: {accept_http_10: true, ignore_http_11_upgrade: [{safe_regex: {regex: "TLS/.*"}}]}
hcm:
  "@type": /envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
  common_http_protocol_options: {idle_timeout: 3600s, max_headers_count: 1000}
  delayed_close_timeout: 0s
  http2_protocol_options: {$defaults: http2-windows}
  merge_slashes: true
  normalize_path: true
  path_with_escaped_slashes_action: KEEP_UNCHANGED
  request_headers_timeout: 10s
  stream_idle_timeout: 300s
  strip_trailing_host_dot: true
  upgrade_configs: [{upgrade_type: websocket}]
  use_remote_address: true
http-log:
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
            client: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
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
slot:
  config_discovery:
    config_source: {$defaults: ads}
    type_urls: [/envoy.extensions.common.matching.v3.ExtensionWithMatcher, /envoy.extensions.filters.http.lua.v3.Lua]
  disabled: true
http-filters:
  http_filters:
    - name: steerway.select
      disabled: true
      typed_config: {"@type": /envoy.extensions.filters.http.set_filter_state.v3.Config}
    - {name: steerway.error_pages, disabled: true, typed_config: {"@type": /envoy.extensions.filters.http.lua.v3.Lua}}
    - name: steerway.request
      typed_config: {"@type": /envoy.extensions.filters.http.lua.v3.Lua, clear_route_cache: false}
    - {$defaults: slot, name: steerway.addresses}
    - name: envoy.filters.http.grpc_web
      disabled: true
      typed_config: {"@type": /envoy.extensions.filters.http.grpc_web.v3.GrpcWeb}
    - name: envoy.filters.http.cors
      disabled: true
      typed_config: {"@type": /envoy.extensions.filters.http.cors.v3.Cors}
    - name: steerway.client_rate_limit
      disabled: true
      typed_config: {"@type": /envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit, stat_prefix: unused}
    - {$defaults: slot, name: steerway.global_client_rate_limit}
    - {$defaults: slot, name: steerway.count_request_body}
    - {$defaults: slot, name: steerway.basic_auth}
    - {$defaults: slot, name: steerway.oidc}
    - {$defaults: slot, name: steerway.jwt}
    - {$defaults: slot, name: steerway.external_auth}
    - name: steerway.script
      disabled: true
      typed_config: {"@type": /envoy.extensions.filters.http.lua.v3.Lua, clear_route_cache: false}
    - name: steerway.rate_limit
      disabled: true
      typed_config: {"@type": /envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit, stat_prefix: unused}
    - {$defaults: slot, name: steerway.global_rate_limit}
    - {$defaults: slot, name: steerway.descriptor_rate_limit}
    - {$defaults: slot, name: steerway.max_request_body}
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
    - {$defaults: slot, name: steerway.compressor}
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
rds: {rds: {config_source: {ads: {}, initial_fetch_timeout: 0s}, route_config_name: $name}}
tls-inspector:
  listener_filters:
    - name: envoy.filters.listener.tls_inspector
      typed_config: {"@type": /envoy.extensions.filters.listener.tls_inspector.v3.TlsInspector}
ecds:
  config_discovery: {config_source: {$defaults: ads}, type_urls: [/envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy]}
tcp-log:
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
            client: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
            details: "%CONNECTION_TERMINATION_DETAILS%"
            duration_ms: "%DURATION%"
            flags: "%RESPONSE_FLAGS%"
            host: "%REQUESTED_SERVER_NAME%"
            protocol: TCP
            service: "%CLUSTER_METADATA(steerway:service)%"
            time: "%START_TIME%"
tcp-proxy:
  "@type": /envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy
  backoff_options: {base_interval: 0.010s, max_interval: 0.100s}
  hash_policy: [{source_ip: {}}]
  max_connect_attempts: 10

# Envoy's routes
route-table: {ignore_port_in_host_matching: true, most_specific_header_mutations_wins: true}
scripts:
  typed_per_filter_config:
    steerway.attempt: {"@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute, source_code: {inline_string: (script 509d9b53)}}
    steerway.request: {"@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute, source_code: {inline_string: (script 90cc2ed9)}}
virtual-host: {include_is_timeout_retry_header: true, request_body_buffer_limit: "1048576"}
other-hosts:
  host_selection_retry_max_attempts: "200"
  retry_host_predicate:
    - name: previous_hosts
      typed_config: {"@type": /envoy.extensions.retry.host.previous_hosts.v3.PreviousHostsPredicate}
other-priorities:
  retry_priority:
    name: previous_priorities
    typed_config: {"@type": /envoy.extensions.retry.priority.previous_priorities.v3.PreviousPrioritiesConfig, update_frequency: 2}
never-sent: {retry_on: "connect-failure,refused-stream,reset-before-request"}
six-attempts: {num_retries: 5, retry_back_off: {base_interval: 0.001s}}
http-route:
  retry_policy: {$defaults: other-hosts never-sent six-attempts, per_try_timeout: 15s}
  timeout: 0s
grpc-route:
  idle_timeout: 0s
  max_stream_duration: {grpc_timeout_header_max: 0s, max_stream_duration: 0s}
  retry_policy: {$defaults: other-hosts never-sent six-attempts}
  timeout: 0s

# Clusters
eds: {type: EDS, eds_cluster_config: {eds_config: {$defaults: ads}}}
cluster:
  ignore_health_on_host_removal: true
  upstream_connection_options: {tcp_keepalive: {keepalive_interval: 5, keepalive_probes: 3, keepalive_time: 10}}
service: {metadata: {filter_metadata: {steerway: {service: $name}}}}
buffer: {per_connection_buffer_limit_bytes: 32768}
no-limits:
  circuit_breakers:
    thresholds: [{max_connections: 4294967295, max_pending_requests: 4294967295, max_requests: 4294967295, max_retries: 4294967295}]
plaintext: {connect_timeout: 1.200s}
least-request:
  lb_policy: LEAST_REQUEST
  least_request_lb_config: {active_request_bias: {runtime_key: steerway.active_request_bias}, choice_count: 5}
panic: {common_lb_config: {healthy_panic_threshold: {value: 1.0}, update_merge_window: 0s}}
brief-ejection:
  base_ejection_time: 0.600s
  consecutive_5xx: 10
  enforcing_failure_percentage: 0
  enforcing_local_origin_success_rate: 0
  enforcing_success_rate: 0
  failure_percentage_minimum_hosts: 2
  failure_percentage_request_volume: 10
  failure_percentage_threshold: 85
  interval: 2s
  max_ejection_time: 30s
  split_external_local_origin_errors: true
  successful_active_health_check_uneject_host: false
outliers:
  outlier_detection:
    {$defaults: brief-ejection, consecutive_local_origin_failure: 3, enforcing_consecutive_5xx: 100, max_ejection_percent: 100}
to-http1:
  typed_extension_protocol_options:
    envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
      "@type": /envoy.extensions.upstreams.http.v3.HttpProtocolOptions
      common_http_protocol_options: {idle_timeout: 4s, max_headers_count: 1000}
      explicit_http_config: {http_protocol_options: {}}
to-http2:
  typed_extension_protocol_options:
    envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
      "@type": /envoy.extensions.upstreams.http.v3.HttpProtocolOptions
      common_http_protocol_options: {idle_timeout: 240s, max_headers_count: 1000}
      explicit_http_config:
        http2_protocol_options: {$defaults: http2-windows, connection_keepalive: {interval: 310s, timeout: 20s}}
  upstream_bind_config: {socket_options: [{name: "18", int_value: "10000", level: "6"}]}

# gRPC clients
api-listener:
  api_listener:
    api_listener:
      "@type": /envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
      http_filters: [{name: envoy.filters.http.router, typed_config: {"@type": /envoy.extensions.filters.http.router.v3.Router}}]
      rds: {config_source: {$defaults: ads}, route_config_name: $name}
to-itself:
  virtual_hosts: [{name: $name, domains: ["*"], routes: [{match: {prefix: /}, route: {cluster: $name}}]}]
grpc-limit: {circuit_breakers: {thresholds: [{max_requests: 1024}]}}
reports-load: {lrs_server: {self: {}}}
round-robin:
  load_balancing_policy:
    policies:
      - typed_extension_config:
          name: envoy.load_balancing_policies.round_robin
          typed_config: {"@type": /envoy.extensions.load_balancing_policies.round_robin.v3.RoundRobin}

# Endpoints
healthy: {health_status: HEALTHY, load_balancing_weight: 1}
