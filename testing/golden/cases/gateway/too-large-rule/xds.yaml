Envoy default/edge:
  Listener default/edge/0.0.0.0:80:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 80}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:80}
              stat_prefix: default_edge_0_0_0_0_80
  RouteConfiguration default/edge/0.0.0.0:80:
    $defaults: route-table scripts
    virtual_hosts:
      - $defaults: virtual-host
        name: h0
        domains: [h0, h1, h10, h11, h12, h13, h14, h15, h2, h3, h4, h5, h6, h7, h8, h9]
        routes:
          - {match: {path_separated_prefix: /0}, direct_response: {status: 500}}
          - {match: {path_separated_prefix: /1}, direct_response: {status: 500}}
          - {match: {path_separated_prefix: /2}, direct_response: {status: 500}}
          - {match: {path_separated_prefix: /3}, direct_response: {status: 500}}
          - {match: {path_separated_prefix: /4}, direct_response: {status: 500}}
          - {match: {path_separated_prefix: /5}, direct_response: {status: 500}}
          - {match: {path_separated_prefix: /6}, direct_response: {status: 500}}
          - {match: {path_separated_prefix: /7}, direct_response: {status: 500}}
          - {match: {prefix: /}, direct_response: {status: 404}}
      - {$defaults: virtual-host, name: "*", domains: ["*"], routes: [{match: {prefix: /}, direct_response: {status: 404}}]}
  identities: [steerway://gateway/default/edge/uid-edge]
gRPC:
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:80: {$defaults: eds grpc-limit round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:80: {}
