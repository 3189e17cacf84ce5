# `failover`: priorities, the settings that it inherits, and a member that needs TLS.
services:
  web: {failover: [primary, standby, secure]}
  own-settings: {failover: [standby, secure], protocol: http, zone: z, tls: {ca: certificates/ca.crt, server_name: a.example.com}}
  from-down: {failover: [down, secure]}
  primary:
    protocol: http2
    max_requests: 10
    balancer: round_robin
    endpoints: [10.0.0.1:80, {address: 10.0.0.2:80, priority: 5}, {address: 10.0.0.3:80, health: unhealthy}]
  standby: {endpoints: [10.0.1.1:80]}
  down: {endpoints: [{address: 10.0.3.1:80, health: unhealthy}]}
  secure: {endpoints: [10.0.2.1:443], tls: {ca: certificates/ca.crt, server_name: secure.example.com}}
proxies:
  edge:
    listeners: [{address: "0.0.0.0:80", routes: [{to: {web: 1, from-down: 1}}]}]
