# Weighted splits, with header changes for single services.
services: {web: {}, web-next: {}, web-old: {}}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - {match: {path: /split}, to: {web-next: 10, web: 90, web-old: 0}}
          - {match: {path: /one}, to: {web: 5}}
          - {match: {path: /one-with-headers}, to: {web: {request_headers: {set: {x-a: b}}}}}
          - request_headers: {add: {x-via: route}}
            to:
              web: {weight: 3, request_headers: {add: {x-via: web}, remove: [x-debug]}}
              web-next: {response_headers: {set: {x-version: next}, remove: [server]}}
              web-old: {request_headers: {}}
