# `retry`, with each code.
services: {web: {}}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - {match: {path: /written}, to: web, retry: {}}
          - {match: {path: /off}, to: web, retry: {attempts: 1}}
          - {match: {path: /statuses}, to: web, retry: {attempts: 100, codes: [503, 429, "503"], backoff: 100ms}}
          - {match: {path: /classes}, to: web, retry: {codes: [reset, gateway_error, 5xx]}}
          - match: {path: /grpc}
            to: web
            retry: {codes: [unavailable, cancelled, deadline_exceeded, internal, resource_exhausted, Deadline-Exceeded]}
          - {match: {path: /timeouts}, to: web, retry: {codes: [5xx], timeout: 1s}}
          - {match: {path: /no-timeouts}, to: web, retry: {codes: [504], timeout: 1s}}
