gRPC:
  Listener cart: {$defaults: api-listener}
  Listener mirrored-to: {$defaults: api-listener}
  Listener not-called-by-grpc: {$defaults: api-listener}
  Listener routed-to: {$defaults: api-listener}
  Listener settings: {$defaults: api-listener}
  RouteConfiguration cart:
    virtual_hosts:
      - name: cart
        domains: ["*"]
        routes:
          - {match: {path: /own-host}, route: {cluster: routed-to}}
          - match:
              headers: [{name: ":method", string_match: {exact: POST}}]
              prefix: /
              query_parameters: [{name: a, string_match: {exact: b}}]
            route: {cluster: cart}
          - match:
              headers:
                - {name: ":authority", string_match: {exact: cart}}
                - {name: ":path", string_match: {exact: /a}}
                - {name: x-trace-bin, string_match: {exact: a}}
                - {name: x_user, string_match: {exact: a}}
              prefix: /
            route: {cluster: cart}
          - match: {path: /timeout}
            route: {cluster: cart, max_stream_duration: {grpc_timeout_header_max: 1s, max_stream_duration: 1s}}
          - {match: {path: /attempts}, route: {cluster: cart, retry_policy: {num_retries: 5, retry_on: unavailable}}}
          - {match: {path: /no-codes}, route: {cluster: cart}}
          - {match: {path: /http-codes}, route: {cluster: cart}}
          - {match: {path: /redirect}, direct_response: {status: 503}}
          - {match: {path: /respond}, direct_response: {status: 503}}
          - match: {path: /filters}
            route:
              weighted_clusters:
                clusters:
                  - name: cart
                    request_headers_to_add: [{append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-a, value: b}}]
                    response_headers_to_remove: [x-b]
                    weight: 1
          - {match: {prefix: /}, route: {cluster: cart}}
          - {match: {path: /unreachable}, route: {cluster: cart}}
  RouteConfiguration mirrored-to: {$defaults: to-itself}
  RouteConfiguration not-called-by-grpc: {$defaults: to-itself}
  RouteConfiguration routed-to: {$defaults: to-itself}
  RouteConfiguration settings: {$defaults: to-itself}
  Cluster cart: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster mirrored-to: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster not-called-by-grpc: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster routed-to: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster settings:
    $defaults: eds grpc-limit reports-load round-robin
    outlier_detection:
      base_ejection_time: 10s
      enforcing_failure_percentage: 100
      enforcing_success_rate: 0
      failure_percentage_minimum_hosts: 2
      failure_percentage_request_volume: 10
      failure_percentage_threshold: 85
      interval: 5s
      max_ejection_percent: 50
      max_ejection_time: 60s
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": /envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          validation_context:
            ca_certificate_provider_instance: {instance_name: default}
            match_subject_alt_names: [{exact: cart.example.com}]
        sni: cart.example.com
  ClusterLoadAssignment cart: {}
  ClusterLoadAssignment mirrored-to: {}
  ClusterLoadAssignment not-called-by-grpc: {}
  ClusterLoadAssignment routed-to: {}
  ClusterLoadAssignment settings: {}
