# Each kind of path match, also with escaped slashes.
services: {web: {}}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - {match: {path: /exact}, to: web}
          - {match: {path_prefix: /prefix}, to: web}
          - {match: {path_below: /below/}, to: web}
          - {match: {path_regex: "/items/[0-9]+"}, to: web}
          - {match: {path: /star/*}, respond: 200}
          - {match: {path: /a%2Fb}, to: web}
          - {match: {path_prefix: /c/%2fd}, respond: 403}
          - {match: {path_below: /e%5C}, respond: 403}
          - {match: {path_regex: "/f%2F.+"}, respond: 403}
          - {match: {path_below: /}, to: web}
