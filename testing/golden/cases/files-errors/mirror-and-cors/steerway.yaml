# `mirror` and `cors`.
services: {web: {}}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - {to: web, mirror: [web], cors: true}
          - {to: web, mirror: "*", cors: {}}
          - {to: web, mirror: {web: 5%, unknown: 101}, cors: {origins: []}}
          - {to: web, mirror: {web: -1}, cors: {origins: "*", methods: GET, headers: a, expose_headers: b}}
          - to: web
            match: {method: PUT}
            mirror: {web: [1]}
            cors:
              origins: [example.com, "https://example.com/", "https://a.*.com", [a], "*"]
              methods: [G T, {}]
              headers: ["a, b"]
              expose_headers: [a b]
              credentials: true
              max_age: 600
              allow_origins: []
          - {to: web, cors: {origins: ["*"], credentials: sometimes}}
