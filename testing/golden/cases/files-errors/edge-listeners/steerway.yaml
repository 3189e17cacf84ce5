# Mistakes in a listener's own settings, in logs and traces, and in raw fields.
services:
  web: {balancer: ring_hash, slow_start: 1m, proxy_protocol: true, envoy: {name: other, conect_timeout: 1s}}
  api: {balancer: ring_hash, hash_cookie: a, hash_header: b}
proxies:
  edge:
    tracing: true
    access_log: {fields: [querry], request_headers: [Authorization], labels: {path: x}, filter: {min_status: 5}}
    defaults: {rewrite: {path: /}}
    listeners:
      - address: 0.0.0.0:443
        tls: {cert: certificates/shop.crt, certificates: [], client_crl: certificates/ca.crl}
        envoy: {tcp_proxy: {}, http_connection_manager: {http_filters: [], max_request_headers_kb: 0}}
        routes:
          - {name: a, match: {path: /a}, respond: {status: 204, body: text}}
          - {name: a, match: {path: /b}, rewrite: {regex: {pattern: (a), substitution: /$2}}, to: web}
          - {name: a/b, match: {path: /c}, error_pages: {200: x.html, 404: missing.html}, compression: {encodings: [zip]}, to: web}
          - {match: {path: /d}, sticky: {cookie: "a;b"}, respond: 200}
          - match: {path: /e}
            envoy:
              typed_per_filter_config:
                own: {"@type": type.googleapis.com/envoy.extensions.filters.http.basic_auth.v3.BasicAuthPerRoute, users: {inline_string: x}}
            to: web
      - address: 0.0.0.0:444
        protocol: tcp
        trusted_proxies: [10.0.0.0/8]
        tls:
          cert: certificates/shop.crt
          key: certificates/shop.key
          client_ca: certificates/ca.crt
          client_crl: certificates/ca.crt
          min_version: 1.1
          ciphers: [RC4-MD5]
        to: web
