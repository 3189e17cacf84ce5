# `request_headers` and `response_headers`.
services: {web: {}}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - match: {path: /all, headers: {x-user: a}}
            to: web
            request_headers:
              remove: [X-Debug, cookie]
              add: {x-via: edge}
              set: {X-Percent: "100%", x-empty: "", authorization: Bearer test}
            response_headers: {set: {cache-control: no-store}, add: {vary: origin}, remove: [server]}
          - {match: {path: /none}, to: web, request_headers: {}, response_headers: {remove: []}}
          - {match: {path: /respond}, respond: 204, response_headers: {set: {x-reason: empty}}}
          - {match: {path: /redirect}, redirect: {path: /new}, response_headers: {add: {x-reason: moved}}}
      - address: 0.0.0.0:81
        routes:
          - {match: {headers: {x-user: a}}, to: web}
          - {to: web, request_headers: {set: {x_user: b}}}
