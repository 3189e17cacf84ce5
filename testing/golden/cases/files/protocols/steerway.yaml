# Each protocol of a service, and the time-outs that a route to it gets.
services:
  http: {protocol: http}
  http2: {protocol: http2}
  grpc: {protocol: grpc}
  tcp: {protocol: tcp}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        protocol: http
        routes:
          - {match: {path: /http}, to: http}
          - {match: {path: /http2}, to: http2}
          - {match: {path: /grpc}, to: grpc}
          - {match: {path: /mixed}, to: {grpc: 1, http: 1}}
      - {address: "0.0.0.0:5432", protocol: tcp, to: tcp}
