# `rewrite` and `redirect`.
services: {web: {}}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - {to: web, rewrite: /new}
          - {to: web, rewrite: {host: "example.com:80", path: new, prefix: /}}
          - {to: web, rewrite: {path: "/a?b", path_prefix: c}}
          - {to: web, rewrite: {path_prefix: '/a\b', host: [a]}}
          - {to: web, match: {path_regex: /.*}, rewrite: {path_prefix: new}}
          - {to: web, match: {path_regex: "("}, rewrite: {path_prefix: /new}}
          - {redirect: "https://example.com"}
          - {redirect: {}}
          - {redirect: {status: 200, url: /new}}
          - {redirect: {scheme: ftp, host: a b, port: 0, path: "", status: moved}}
          - {redirect: {port: 65536, path: /a, path_prefix: /b}}
          - {match: {path_regex: /.*}, redirect: {path: /a, path_prefix: /b}}
