# No message shows what a file of passwords or keys holds.
services:
  web: {}
proxies:
  edge:
    defaults: {basic_auth: {users: sha}}
    listeners:
      - address: 0.0.0.0:80
        routes:
          - {match: {path: /a}, allow_ips: [10.0.0.0/33, 010.0.0.1, office], deny_ips: 10.0.0.1, to: web}
          - {match: {path: /b}, basic_auth: {users: plain}, to: web}
          - {match: {path: /c}, basic_auth: {users: twice, user_header: host}, to: web}
          - {match: {path: /d}, basic_auth: {users: empty}, to: web}
          - {match: {path: /e}, basic_auth: {users: slow}, to: web}
          - {match: {path: /f}, basic_auth: true, to: web}
          - {match: {path: /g}, jwt: {issuer: "", audiences: [], jwks: shared.jwks}, to: web}
          - {match: {path: /h}, jwt: {issuer: me, jwks: off-curve.jwks, ca: certificates/ca.crt}, to: web}
          - {match: {path: /i}, jwt: {issuer: me, jwks: "ftp://id.example.com/keys"}, to: web}
          - {match: {path: /j}, jwt: {issuer: me, jwks: plain}, to: web}
          - match: {path: /k}
            oidc: {issuer: "http://id.example.com/.well-known/openid-configuration", client_id: a, client_secret: twice, scopes: [email profile]}
            to: web
          - match: {path: /l}
            oidc: {issuer: "http://id.example.com", client_id: a, client_secret: secret.txt, token_endpoint: "http://id.example.com/t", callback_path: cb}
            to: web
          - {match: {path: /m}, external_auth: {to: nobody, headers_to_backend: [content-length], max_body: 1GiB}, to: web}
          - {match: {path: /n}, rate_limit: {requests: 0, per: 500ms, by: header, domain: shop}, to: web}
          - {match: {path: /o}, rate_limit: {requests: 1, per: 10s, service: web}, to: web}
          - {match: {path: /p}, max_request_body: 10m, to: web}
      - {address: 0.0.0.0:5432, protocol: tcp, to: web}
      - {address: 0.0.0.0:53, protocol: udp, defaults: {basic_auth: false, allow_ips: [10.0.0.0/8]}, to: web}
