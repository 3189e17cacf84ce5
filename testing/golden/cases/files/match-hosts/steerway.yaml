# The first match wins across exact, wildcard and absent hosts, so each virtual host has its own list.
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - {match: {path: /any}, respond: 201}
          - {match: {hosts: ["*.example.com"], path: /wildcard}, respond: 202}
          - {match: {hosts: [Shop.Example.com., blog.example.com]}, respond: 203}
          - {match: {hosts: ["*.eu.example.com"], path: /eu}, respond: 204}
          - {match: {hosts: [10.0.0.1, "[2001:db8::1]"], path: /ip}, respond: 205}
          - {match: {hosts: [example.org, "*"], path: /star}, respond: 206}
          - respond: 404
          - {match: {path: /unreachable}, respond: 500}
