# `connect_timeout` and `max_requests`, for requests, connections and mirrors.
services:
  web: {connect_timeout: 250ms, max_requests: 100}
  db: {protocol: tcp, max_requests: 20}
  both: {max_requests: 30}
proxies:
  edge:
    listeners:
      - {address: "0.0.0.0:80", routes: [{to: {web: 1, both: 1}, mirror: web}]}
      - {address: "0.0.0.0:5432", protocol: tcp, to: {db: 1, both: 1}}
