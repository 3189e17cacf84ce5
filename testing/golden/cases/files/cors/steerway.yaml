# `cors`, and its warnings.
services: {web: {}}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - match: {path: /all}
            to: web
            cors:
              origins: ["https://Shop.example.com:443", "http://*.example.com:80", "https://example.org:80", "http://[::1]:3000"]
              methods: [put, DELETE]
              headers: [X-User, content-type]
              expose_headers: [X-Request-Id]
              credentials: true
              max_age: 10m
          - {match: {path: /least, headers: {host: example.com}}, to: web, cors: {origins: ["*"]}}
          - match: {path: /stars}
            to: web
            cors: {origins: ["*"], methods: [GET, "*"], headers: ["*"], expose_headers: ["*"], credentials: false, max_age: 0s}
          - match: {path: /stars-with-credentials}
            to: web
            cors: {origins: ["*"], expose_headers: ["*", x-a], credentials: true, max_age: 1500ms}
          - {match: {method: PUT}, to: web, cors: {origins: ["https://example.com"]}}
