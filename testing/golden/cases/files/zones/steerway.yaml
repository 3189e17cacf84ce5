# `prefer_zone` with a healthy zone, one that spills over, standbys, and where it has no effect.
services:
  healthy: {prefer_zone: true, endpoints: [{address: 10.0.0.1:80, zone: a}, {address: 10.0.0.2:80, zone: b}]}
  spilling:
    prefer_zone: true
    endpoints:
      - {address: 10.0.1.1:80, zone: a}
      - {address: 10.0.1.2:80, zone: a, health: unhealthy, weight: 2}
      - {address: 10.0.1.3:80, zone: b}
  with-standby:
    prefer_zone: true
    endpoints: [{address: 10.0.2.1:80, zone: a}, {address: 10.0.2.2:80, zone: b}, {address: 10.0.2.3:80, zone: a, priority: 1}]
  ring: {prefer_zone: true, balancer: ring_hash, hash_header: x-user, endpoints: [{address: 10.0.3.1:80, zone: a}]}
  without-zones: {prefer_zone: true, endpoints: [10.0.4.1:80]}
