# `to`, `redirect` and `respond`, and the keys that do nothing beside the last two.
services: {web: {}, db: {protocol: tcp}}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - web
          - {match: {path: /a}, too: web}
          - {match: {path: /a}, to: web, redirect: {status: 1}, respond: 1}
          - {match: {path: /a}, redirect: {path: /b}, respond: 200}
          - {match: {path: /a}, to: [web]}
          - {match: {path: /a}, to: }
          - {match: {path: /a}, to: {}}
          - {match: {path: /a}, to: {web: 0}}
          - {match: {path: /a}, to: {web: 1000001, "*": 1, db: heavy}}
          - {match: {path: /a}, to: {web: {weight: -1, share: 1, request_headers: []}}}
          - {match: {path: /a}, respond: 199}
          - {match: {path: /a}, respond: {status: 200}}
          - match: {path: /a}
            respond: 600
            timeout: soon
            retry: {attempts: 0}
            request_headers: {}
            response_headers: {}
            rewrite: {}
            mirror: unknown
            cors: {}
          - match: {path: /a}
            redirect: {path: /b}
            timeout: 1s
            retry: {}
            request_headers: {}
            rewrite: {}
            mirror: web
            cors: {origins: ["*"]}
          # A route with an error shadows no later one.
          - {match: {path: a}, to: web}
          - {to: web}
          - {to: web, timeout: soon}
