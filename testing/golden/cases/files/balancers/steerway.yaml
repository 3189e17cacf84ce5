# Each balancer, with equal and unequal weights, and the hash policy of the routes.
services:
  round-robin: {balancer: round_robin}
  weighted-round-robin: {balancer: weighted_round_robin, protocol: grpc}
  least-request: {balancer: least_request}
  weighted-least-request: {balancer: Least-Request, endpoints: [{address: 10.0.0.1:80, weight: 2}, 10.0.0.2:80]}
  ring: {balancer: ring_hash, hash_header: X-User, endpoints: [{address: 10.0.1.1:80, weight: 2}, 10.0.1.2:80]}
  ring-by-host: {balancer: ring_hash, hash_header: host}
  ring-tcp: {balancer: ring_hash, protocol: tcp}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - {match: {path: /ring}, to: {ring: 1, ring-by-host: 1}}
          - to: {round-robin: 1, least-request: 1, weighted-round-robin: 1}
      - {address: "0.0.0.0:5432", protocol: tcp, to: ring-tcp}
