# What does not go with UDP.
services:
  game: {protocol: udp, endpoints: [10.0.0.1:7777]}
  all-wrong:
    protocol: udp
    tls: {ca: certificates/ca.crt}
    connect_timeout: 1s
    outlier_detection: true
    health_check: true
    routes: [{to: game}]
    balancer: ring_hash
    hash_header: x-user
  secure: {tls: {ca: certificates/ca.crt, server_name: shop.example.com}, endpoints: [10.0.0.2:443]}
  fails-over: {failover: [secure]}
  checked: {health_check: true, endpoints: [10.0.0.3:53]}
proxies:
  edge:
    listeners:
      - {address: 0.0.0.0:1, protocol: udp, routes: [{to: game}]}
      - {address: 0.0.0.0:2, protocol: udp, to: game, tls: {cert: certificates/shop.crt, key: certificates/shop.key}}
      - {address: 0.0.0.0:3, protocol: udp, to: {game: {request_headers: {remove: [x-debug]}}}, proxy_protocol: true}
      - {address: 0.0.0.0:4, protocol: udp, to: secure}
      - {address: 127.0.0.1:4, protocol: udp, to: fails-over}
      - {address: 0.0.0.0:5, protocol: udp, to: checked}
      - {address: 0.0.0.0:6, protocol: tcp, to: game, defaults: {compression: true}}
      - {address: 0.0.0.0:7, routes: [{to: game}]}
    resources:
      - {"@type": envoy.config.listener.v3.Listener, name: raw, address: {socket_address: {protocol: UDP, address: 0.0.0.0, port_value: 5}}}
