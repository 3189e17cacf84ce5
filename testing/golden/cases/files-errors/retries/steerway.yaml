# `timeout` and `retry`.
services: {web: {}}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - {to: web, timeout: 5, retry: 3}
          - {to: web, timeout: -1s, retry: {attempts: 0, timeout: 0s, backoff: 0s, retries: 1}}
          - {to: web, timeout: [], retry: {attempts: 101, codes: 503, timeout: soon, backoff: {}}}
          - {to: web, timeout: , retry: {codes: [14, 600, unavailible, not_found, [503]]}}
