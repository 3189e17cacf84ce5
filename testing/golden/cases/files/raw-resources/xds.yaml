Envoy bare:
  Runtime runtime: {layer: {flag: true, list: [a, 2.0], map: {a: b}, nothing: null, number: 1.5, text: "1"}}
Envoy edge:
  Listener raw:
    address: {socket_address: {address: 0.0.0.0, port_value: 9000}}
    filter_chains:
      - filters:
          - name: tcp
            typed_config: {"@type": /envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy, cluster: web, stat_prefix: raw}
  RouteConfiguration raw:
    virtual_hosts:
      - name: all
        domains: ["*"]
        routes:
          - {match: {safe_regex: {regex: "/a.*"}}, route: {cluster: raw}}
          - {match: {prefix: /b}, route: {cluster: from-the-bootstrap}}
          - {match: {prefix: /c}, direct_response: {body: {inline_bytes: aGVsbG8=}, status: 200}}
        typed_per_filter_config:
          own: {"@type": /xds.type.v3.TypedStruct, type_url: example.com/Own, value: {a: 1.0}}
          text: {"@type": /google.protobuf.StringValue, value: a}
  TypedExtensionConfig router: {typed_config: {"@type": /envoy.extensions.filters.http.router.v3.Router}}
  Cluster raw:
    cleanup_interval: 2.000000005s
    common_lb_config: {healthy_panic_threshold: {value: 12.5}}
    connect_timeout: 0.250s
    eds_cluster_config: {eds_config: {ads: {}}}
    lb_policy: LEAST_REQUEST
    per_connection_buffer_limit_bytes: 1024
    respect_dns_ttl: true
    type: EDS
  Cluster web:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web
  ClusterLoadAssignment raw: {}
  Secret ca: {validation_context: {trusted_ca: {filename: /etc/ssl/ca.pem}}}
  Runtime runtime: {layer: {flag: true, list: [a, 2.0], map: {a: b}, nothing: null, number: 1.5, text: "1"}}
gRPC:
  Listener web: {$defaults: api-listener}
  RouteConfiguration web: {$defaults: to-itself}
  Cluster web: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web:
    endpoints:
      - lb_endpoints: [{$defaults: healthy, endpoint: {address: {socket_address: {address: 10.0.0.1, port_value: 80}}}}]
        load_balancing_weight: 1
        locality: {}
