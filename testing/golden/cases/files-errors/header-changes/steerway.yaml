# `request_headers` and `response_headers`.
services: {web: {}, web-next: {}}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - {to: web, request_headers: [a], response_headers: {x-a: b, delete: [a]}}
          - {to: web, request_headers: {set: [a], add: b, remove: {a: b}}}
          - {to: web, request_headers: {set: {Host: a, a b: c, ":path": /, x-a: "b\n", x-b: [c], x-c: }}}
          - {to: web, response_headers: {set: {x-a: b, X-A: c}, add: {x-b: c, X-B: d}, remove: [host, [a], ""]}}
          - request_headers: {set: {x-a: b}, add: {x-b: c, x-c: d}}
            response_headers: {remove: [x-d]}
            timeout: soon
            to:
              web: {request_headers: {add: {x-a: b, x-b: c}, remove: [x-c]}}
              web-next: {response_headers: {set: {x-d: e, x-a: b}}}
