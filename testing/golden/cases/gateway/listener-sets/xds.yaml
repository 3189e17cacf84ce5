Envoy default/closed:
  Listener default/closed/0.0.0.0:80:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 80}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:80}
              stat_prefix: default_closed_0_0_0_0_80
  RouteConfiguration default/closed/0.0.0.0:80:
    $defaults: route-table scripts
    virtual_hosts:
      - {$defaults: virtual-host, name: "*", domains: ["*"], routes: [{match: {prefix: /}, direct_response: {status: 404}}]}
  identities: [steerway://gateway/default/closed/uid-closed]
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
      - {$defaults: virtual-host, name: "*", domains: ["*"]}
      - $defaults: virtual-host
        name: shop.example.com
        domains: [shop.example.com]
        routes: [{match: {prefix: /}, direct_response: {status: 404}}]
      - $defaults: virtual-host
        name: blog.example.com
        domains: [blog.example.com]
        routes:
          - {match: {path_separated_prefix: /a}, direct_response: {status: 500}}
          - {match: {prefix: /}, direct_response: {status: 404}}
  identities: [steerway://gateway/default/edge/uid-edge]
