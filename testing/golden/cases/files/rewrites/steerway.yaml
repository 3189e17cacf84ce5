# `rewrite` of the host, the whole path and the prefix, for each kind of match.
services: {web: {}}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - {match: {path: /host}, to: web, rewrite: {host: Web.Internal}}
          - {match: {path: /ipv6}, to: web, rewrite: {host: "2001:db8::1"}}
          - {match: {path_regex: "/whole/.*"}, to: web, rewrite: {path: /index.html}}
          - {match: {path_prefix: /a}, to: web, rewrite: {path_prefix: /new/}}
          - {match: {path_prefix: /b/}, to: web, rewrite: {path_prefix: /new}}
          - {match: {path_below: /c.d}, to: web, rewrite: {path_prefix: /}}
          - {match: {path: /e}, to: web, rewrite: {path_prefix: ""}}
          - {match: {path: /nothing}, to: web, rewrite: {}}
          - {to: web, rewrite: {path_prefix: /root, host: web.internal}}
