# All that gRPC clients cannot honour is a warning, and does not reach them.
services:
  cart:
    routes:
      - {match: {hosts: [cart], path: /own-host}, to: routed-to}
      - {match: {hosts: [example.com], path: /other-host}, to: routed-to}
      - {match: {method: POST, query: {a: b}}, to: cart}
      - {match: {headers: {x-trace-bin: a, ":path": /a, host: cart, x_user: a}}, to: cart}
      - {match: {path: /timeout}, to: cart, timeout: 1s}
      - {match: {path: /attempts}, to: cart, retry: {attempts: 6, codes: [unavailable]}}
      - {match: {path: /no-codes}, to: cart, retry: {attempts: 2, timeout: 1s}}
      - {match: {path: /http-codes}, to: cart, retry: {codes: [503, 5xx]}}
      - {match: {path: /redirect}, redirect: {path: /new}}
      - {match: {path: /respond}, respond: 200}
      - match: {path: /filters}
        to: {cart: {request_headers: {set: {x-a: b}}, response_headers: {remove: [x-b]}}}
        request_headers: {set: {x-c: d}}
        response_headers: {set: {x-e: f}}
        rewrite: {path: /new}
        mirror: mirrored-to
        cors: {origins: ["*"]}
      - to: cart
      - {match: {path: /unreachable}, to: cart}
  routed-to: {connect_timeout: 1s}
  mirrored-to: {connect_timeout: 1s}
  not-called-by-grpc: {connect_timeout: 1s, health_check: true}
  settings:
    protocol: grpc
    connect_timeout: 1s
    health_check: true
    outlier_detection: {consecutive_failures: 2}
    tls: {ca: certificates/ca.crt, server_name: cart.example.com}
