# A listener's own keys, and listeners on one port.
services: {web: {}, db: {protocol: tcp}}
proxies:
  keys:
    listeners:
      - {}
      - 0.0.0.0:80
      - {address: "localhost:80", routes: web, port: 80}
      - {address: 80, to: web}
      - {address: "0.0.0.0:1", to: web, routes: [{to: unknown}]}
      - {address: "0.0.0.0:2", protocol: grpc, routes: [{to: unknown}]}
      - {address: "0.0.0.0:3", protocol: http2}
      - {address: "0.0.0.0:4", protocol: https}
      - {address: nowhere, protocol: sctp, tls: {}, to: web}
      - {address: "0.0.0.0:5", protocol: [http]}
      - {address: nowhere, routes: [{to: unknown, timeout: soon}]}
  tcp:
    listeners:
      - {address: "0.0.0.0:1", protocol: tcp}
      - {address: "0.0.0.0:2", protocol: tcp, routes: [{to: unknown, timeout: soon}]}
      - {address: "0.0.0.0:3", protocol: tcp, to: {db: {request_headers: {set: {host: a}}, response_headers: {}}}}
      - {address: "0.0.0.0:4", protocol: tcp, to: [db]}
      - {address: "0.0.0.0:5", protocol: tcp, to: {unknown: 0}}
  ports:
    listeners:
      - {address: "10.0.0.1:80", routes: []}
      - {address: "10.0.0.2:80", routes: []}
      - {address: "10.0.0.1:80", routes: []}
      - {address: "0.0.0.0:80", protocol: sctp}
      - {address: "[::]:80", routes: []}
      - {address: "[::1]:80", routes: []}
