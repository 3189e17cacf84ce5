# `redirect` and `respond`, on a plain and on a TLS listener.
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:8080
        routes:
          - {match: {path: /https}, redirect: {scheme: https}}
          - {match: {path: /http}, redirect: {scheme: http, status: 301}}
          - {match: {path: /host}, redirect: {host: example.org, status: 302}}
          - {match: {path: /port}, redirect: {port: 8443, scheme: https, status: 303}}
          - {match: {path: /default-port}, redirect: {port: 80, status: 307}}
          - {match: {path: /path}, redirect: {path: /new, status: 308}}
          - {match: {path_below: /prefix}, redirect: {path_prefix: /new}}
          - {match: {path_below: /strip}, redirect: {path_prefix: /}}
          - respond: 599
      - address: 0.0.0.0:8443
        tls: {cert: certificates/shop.crt, key: certificates/shop.key}
        routes:
          - {match: {path: /https}, redirect: {scheme: https, path: /new}}
          - {match: {path: /http}, redirect: {scheme: http}}
          - {match: {path: /default-port}, redirect: {port: 443}}
