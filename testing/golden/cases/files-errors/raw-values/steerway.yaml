# Raw resources that do not fit Envoy's API.
proxies: {edge: {}}
resources:
  - text
  - {name: no-type}
  - {"@type": [a]}
  - {"@type": type.googleapis.com/envoy.config.cluster.v3.Clustr}
  - {"@type": example.com/Own}
  - {"@type": envoy.config.core.v3.Locality}
  - {"@type": envoy.config.cluster.v3.Cluster}
  - {"@type": envoy.config.route.v3.RouteConfiguration, name: "*"}
  - {"@type": envoy.config.cluster.v3.Cluster, name: steerway_xds}
  - "@type": envoy.config.cluster.v3.Cluster
    name: values
    conect_timeout: 1s
    something_else: 1
    connect_timeout: 1m
    cleanup_interval: 0s
    type: DYNAMIC
    cluster_type: {name: own}
    lb_policy: round_robbin
    lbPolicy: RANDOM
    respect_dns_ttl: perhaps
    per_connection_buffer_limit_bytes: -1
    alt_stat_name: [a]
    eds_cluster_config: text
    common_lb_config: {healthy_panic_threshold: {value: half}}
    outlier_detection: {max_ejection_percent: 101}
    metadata: {filter_metadata: {a: text}}
    typed_extension_protocol_options: [a]
    transport_socket: {name: "", typed_config: {a: b}}
    health_checks: [{}]
  - "@type": envoy.config.route.v3.RouteConfiguration
    name: rules
    virtual_hosts:
      - name: all
        domains: []
        routes:
          - {match: {safe_regex: {regex: "(?=a)"}}, direct_response: {status: 600, body: {inline_bytes: "!"}}}
          - {match: {prefix: /, path: /}, direct_response: {status: 199}}
          - {}
