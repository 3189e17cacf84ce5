# Envoy's own messages, shared and for one proxy, with each lenient spelling of a value.
version_info: "7"
services: {web: {endpoints: [10.0.0.1:80]}}
resources:
  - "@type": type.googleapis.com/envoy.service.runtime.v3.Runtime
    name: runtime
    layer: {number: 1.5, flag: True, text: "1", nothing: null, list: [a, 2], map: {a: b}}
proxies:
  bare: {}
  edge:
    resources:
      - "@type": envoy.config.listener.v3.Listener
        name: raw
        address: {socketAddress: {address: 0.0.0.0, portValue: "9000"}}
        filter_chains:
          filters:
            - name: tcp
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.tcp_proxy.v3.TcpProxy
                stat_prefix: raw
                cluster: web
      - "@type": type.googleapis.com/envoy.config.route.v3.RouteConfiguration
        name: raw
        virtual_hosts:
          - name: all
            domains: "*"
            typed_per_filter_config:
              text: {"@type": type.googleapis.com/google.protobuf.StringValue, value: a}
              own: {"@type": type.googleapis.com/xds.type.v3.TypedStruct, type_url: example.com/Own, value: {a: 1}}
            routes:
              - {match: {safe_regex: {regex: "/a.*"}}, route: {cluster: raw}}
              - {match: {prefix: /b}, route: {cluster: from-the-bootstrap}}
              - {match: {prefix: /c}, direct_response: {status: 200, body: {inline_bytes: "aGVs bG8="}}}
      - "@type": type.googleapis.com/envoy.config.cluster.v3.Cluster
        name: raw
        type: eds
        lb_policy: 1
        alt_stat_name: null
        connect_timeout: 0.25s
        cleanup_interval: {seconds: 2, nanos: 5}
        respect_dns_ttl: yes
        per_connection_buffer_limit_bytes: 1024
        common_lb_config: {healthy_panic_threshold: {value: 12.5}}
        eds_cluster_config: {eds_config: {ads: {}}}
      - {"@type": type.googleapis.com/envoy.config.endpoint.v3.ClusterLoadAssignment, cluster_name: raw}
      - "@type": type.googleapis.com/envoy.config.core.v3.TypedExtensionConfig
        name: router
        typed_config: {"@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router}
      - "@type": type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.Secret
        name: ca
        validation_context: {trusted_ca: {filename: /etc/ssl/ca.pem}}
