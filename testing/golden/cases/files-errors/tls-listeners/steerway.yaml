# What a listener that routes by SNI cannot have.
services: {db: {protocol: tcp}}
proxies:
  edge:
    listeners:
      - {address: "0.0.0.0:1", protocol: tls, routes: []}
      - {address: "0.0.0.0:2", protocol: tls, to: db}
      - {address: "0.0.0.0:3", protocol: tls, routes: db}
      - address: 0.0.0.0:4
        protocol: tls
        routes:
          - match:
              hosts: [a.example.com]
              path: not-a-path
              path_prefix: /
              path_below: /
              path_regex: /
              method: GET
              headers: {}
              query: {}
              sni: a
            to: db
            redirect: {}
            respond: 200
            timeout: soon
            retry: {}
            request_headers: {}
            response_headers: {}
            rewrite: {}
            mirror: unknown
            cors: {}
          - {match: {hosts: [10.0.0.1]}, to: db}
          - {match: {hosts: ["[::1]"]}, to: unknown}
          - {match: {hosts: []}}
          - {match: {hosts: [a b]}, to: {db: {request_headers: {}}}}
          - {match: a.example.com, to: db}
          - db
