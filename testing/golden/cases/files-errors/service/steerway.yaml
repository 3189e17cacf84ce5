# A service's own keys: wrong values, wrong types, and keys that do not go together.
services:
  several: {protocol: htp, balancer: random, connect_timeout: 5, max_requests: 0, zone: "a\nb", endpoint: [], colour: red}
  types: {protocol: [http], balancer: {}, connect_timeout: [], max_requests: many, zone: [a], endpoints: 10.0.0.1:80, routes: {}}
  nothing:
    protocol:
    endpoints:
    connect_timeout:
    tls:
    health_check:
    outlier_detection:
  zero: {connect_timeout: 0s, max_requests: 1000000001}
  too-short: {connect_timeout: 1us, max_requests: 1.5}
  too-long: {connect_timeout: 2years, max_requests: -1}
  no-hash-header: {balancer: ring_hash}
  bad-hash-header: {balancer: ring_hash, hash_header: a b}
  hash-header-alone: {hash_header: x-user}
  hash-header-with-round-robin: {balancer: round_robin, hash_header: a b}
  hash-header-with-bad-balancer: {balancer: ring, hash_header: x-user}
  hash-header-for-tcp: {protocol: tcp, balancer: ring_hash, hash_header: x-user, max_requests: 0}
  routes-for-tcp: {protocol: tcp, routes: [{to: zero, timeout: soon}]}
  bad-protocol-with-routes: {protocol: tpc, routes: [{to: zero}]}
