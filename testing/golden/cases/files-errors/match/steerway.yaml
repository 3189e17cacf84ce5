# A route's `match`.
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - {respond: 200, match: /a}
          - {respond: 200, match: {host: example.com, prefix: /}}
          - {respond: 200, match: {hosts: example.com}}
          - {respond: 200, match: {hosts: []}}
          - {respond: 200, match: {hosts: ["example.com:80", "https://example.com", "a.*.com", "*.10.0.0.1", "[a]", "::1", [a]]}}
          - {respond: 200, match: {path: /a, path_prefix: b, path_below: "/c?d", path_regex: "("}}
          - {respond: 200, match: {path_prefix: "/a b", path_below: /a/*}}
          - {respond: 200, match: {path: "/a#b", method: G T}}
          - {respond: 200, match: {path: [/a], method: "*"}}
          - {respond: 200, match: {method: [GET], headers: [a], query: a=b}}
          - {respond: 200, match: {headers: {a b: c, x-a: "b\n", x-b: [c], x-c: }}}
          - {respond: 200, match: {headers: {x-a: b, X-A: c, host: d, ":authority": e}}}
          - {respond: 200, match: {method: GET, headers: {":method": POST}}}
          - {respond: 200, match: {headers: {x-a: {}, x-b: {prefix: a}, x-c: {regex: "[", exact: a}}}}
          - {respond: 200, match: {query: {a=b: c, "": d, e f: [g], h: {regex: "*"}}}}
