Envoy edge:
  Listener edge/0.0.0.0:80:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 80}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:80}
              stat_prefix: edge_0_0_0_0_80
  RouteConfiguration edge/0.0.0.0:80:
    $defaults: route-table scripts
    virtual_hosts:
      - $defaults: virtual-host
        name: blog.example.com
        domains: [blog.example.com, shop.example.com]
        routes:
          - {match: {path: /any}, direct_response: {status: 201}}
          - {match: {path: /wildcard}, direct_response: {status: 202}}
          - {match: {prefix: /}, direct_response: {status: 203}}
      - $defaults: virtual-host
        name: "*.eu.example.com"
        domains: ["*.eu.example.com"]
        routes:
          - {match: {path: /any}, direct_response: {status: 201}}
          - {match: {path: /wildcard}, direct_response: {status: 202}}
          - {match: {path: /eu}, direct_response: {status: 204}}
          - {match: {path: /star}, direct_response: {status: 206}}
          - {match: {prefix: /}, direct_response: {status: 404}}
      - $defaults: virtual-host
        name: "*.example.com"
        domains: ["*.example.com"]
        routes:
          - {match: {path: /any}, direct_response: {status: 201}}
          - {match: {path: /wildcard}, direct_response: {status: 202}}
          - {match: {path: /star}, direct_response: {status: 206}}
          - {match: {prefix: /}, direct_response: {status: 404}}
      - $defaults: virtual-host
        name: 10.0.0.1
        domains: [10.0.0.1, "[2001:db8::1]"]
        routes:
          - {match: {path: /any}, direct_response: {status: 201}}
          - {match: {path: /ip}, direct_response: {status: 205}}
          - {match: {path: /star}, direct_response: {status: 206}}
          - {match: {prefix: /}, direct_response: {status: 404}}
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        routes:
          - {match: {path: /any}, direct_response: {status: 201}}
          - {match: {path: /star}, direct_response: {status: 206}}
          - {match: {prefix: /}, direct_response: {status: 404}}
