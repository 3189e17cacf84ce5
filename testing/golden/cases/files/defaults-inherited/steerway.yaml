# Each key is inherited by itself, the nearest scope wins, and `false` turns one off.
services:
  web: {endpoints: [10.0.0.1:80]}
  api: {protocol: grpc, endpoints: [10.0.0.2:80]}
proxies:
  edge:
    defaults: {compression: true, allow_ips: [10.0.0.0/8], idle_timeout: 1m, timeout: 30s, error_pages: {404: sorry.html, 5xx: sorry.html}}
    listeners:
      - address: 0.0.0.0:80
        defaults:
          timeout: 10s
          retry: {attempts: 2}
          request_headers: {set: {x-edge: "1"}}
          response_headers: {remove: [server]}
          cors: {origins: ["*"]}
          sticky: {cookie: seat, max_age: 1h}
          deny_ips: [10.9.0.0/16]
          rate_limit: {requests: 10, per: 1s}
          max_request_body: 1KiB
          mirror: false
          grpc_web: false
          basic_auth: false
          oidc: false
          jwt: false
          external_auth: false
        routes:
          - {match: {path: /inherits}, to: web}
          - match: {path_prefix: /api.}
            grpc_web: true
            compression: {encodings: [gzip, brotli]}
            sticky: false
            allow_ips: false
            deny_ips: []
            rate_limit: false
            max_request_body: false
            error_pages: false
            idle_timeout: 0s
            to: api
      - {address: 0.0.0.0:5432, protocol: tcp, defaults: {deny_ips: [10.9.0.0/16]}, to: web}
