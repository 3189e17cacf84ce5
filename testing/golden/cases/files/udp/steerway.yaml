# UDP listeners, one of them on the address of a TCP listener. Datagrams have a cluster of their own.
services:
  dns: {protocol: tcp, health_check: true, endpoints: [10.0.0.1:53]}
  game: {protocol: udp, balancer: ring_hash, max_requests: 500, endpoints: [10.0.0.2:7777]}
  game-next: {protocol: udp, endpoints: [10.0.0.3:7777]}
proxies:
  edge:
    listeners:
      - {address: 0.0.0.0:53, protocol: tcp, to: dns}
      - {address: 0.0.0.0:53, protocol: udp, to: dns, defaults: {idle_timeout: 5s}}
      - {address: 0.0.0.0:7777, protocol: udp, to: {game: 9, game-next: 1}}
