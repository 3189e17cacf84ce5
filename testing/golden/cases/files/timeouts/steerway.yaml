# `timeout` and `retry.timeout`, to HTTP and gRPC backends.
services: {web: {}, api: {protocol: grpc}}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - {match: {path: /short}, to: web, timeout: 250ms}
          - {match: {path: /none}, to: web, timeout: 0s}
          - {match: {path: /long}, to: web, timeout: 1h 30m}
          - {match: {path: /per-try}, to: web, retry: {timeout: 2s}}
          - {match: {path: /long-per-try}, to: web, retry: {timeout: 2m, attempts: 4}}
          - {match: {path: /both}, to: web, timeout: 10s, retry: {timeout: 2s}}
          - {match: {path: /grpc}, to: api, timeout: 5s}
          - {match: {path: /grpc-per-try}, to: api, retry: {timeout: 1s}}
