# Matches on the method, headers and query.
services: {web: {}}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - {match: {method: post}, to: web}
          - {match: {headers: {X-Version: 2, x-canary: true, x-empty: ""}}, to: web}
          - {match: {headers: {x-user: {regex: "a.*"}, Host: "shop.example.com:8080", ":scheme": https}}, to: web}
          - {match: {query: {debug: 1.50, Page: {regex: "[0-9]+"}}}, to: web}
      - address: 0.0.0.0:81
        routes:
          - {match: {headers: {x_legacy: "1", x.dotted: "1"}}, to: web}
