# Names that no file defines, with the hint for each, and routes to a TCP service.
services:
  checkout: {}
  db: {protocol: tcp}
  alias: {routes: [{to: {db: 1, absent: 1}}]}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - {match: {path: /a}, to: chekout}
          - {match: {path: /b}, to: something-else}
          - {match: {path: /c}, to: "web.shop.svc.cluster.local:80"}
          - {match: {path: /d}, to: web.shop.svc}
          - {match: {path: /e}, to: web.service.consul}
          - {match: {path: /f}, to: web.service.dc1.consul}
          - {match: {path: /g}, to: db, mirror: {db: 1, absent: 1}}
