# Every guard, and what differs for an Envoy without keys, a recent one, and one with an agent.
services:
  web: {endpoints: [10.0.0.1:80]}
  login: {endpoints: [10.0.0.2:4180]}
  rules: {protocol: grpc, endpoints: [10.0.0.3:9000]}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - {match: {path: /ips}, allow_ips: [192.0.2.0/24, "2001:db8::1"], deny_ips: [192.0.2.7], to: web}
          - {match: {path: /sha}, basic_auth: {users: sha, user_header: X-User}, respond: 204}
          - {match: {path: /bcrypt}, basic_auth: {users: bcrypt}, to: web}
          - match: {path: /jwt}
            jwt: {issuer: "https://id.example.com", audiences: [shop], jwks: keys.jwks, claims_to_headers: {sub: x-user}, cookie: token}
            to: web
          - {match: {path: /jwks}, jwt: {issuer: me, jwks: "https://id.example.com/keys", ca: certificates/ca.crt}, to: web}
          - match: {hosts: [app.example.com]}
            oidc:
              issuer: https://id.example.com
              client_id: shop
              client_secret: secret.txt
              client_auth: post
              scopes: [email]
              callback_path: /callback
              logout_path: /logout
              forward_token: true
              ca: certificates/ca.crt
              authorization_endpoint: https://id.example.com/auth
              token_endpoint: https://id.example.com/token
              end_session_endpoint: https://id.example.com/end
            to: web
          - match: {hosts: [undiscovered.example.com]}
            oidc: {issuer: "http://10.0.0.9", client_id: shop, client_secret: secret.txt, client_auth: basic}
            to: web
          - match: {path: /http}
            external_auth: {to: login, headers_to_backend: [x-email], headers_to_service: [cookie], path_prefix: /check, max_body: 8KiB, timeout: 1s}
            to: web
          - {match: {path: /grpc}, external_auth: {to: rules}, to: web}
          - name: limited
            rate_limit:
              - {requests: 5, per: 1m, by: client_ip}
              - {requests: 100, per: 1s, by: {header: x-key}}
              - {requests: 1000, per: 1h, service: rules, domain: shop}
            max_request_body: 10MB
            to: web
