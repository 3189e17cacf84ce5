# Guards. `cases.rs` has the format. The password of ada is sesame, which is YWRhOnNlc2FtZQ== together.

- name: allowlist
  annotations: {allowlist-source-range: '127.0.0.2/31, 192.0.2.1', denylist-source-range: 127.0.0.3}
  requests:
    - {send: /, from: 2, gets: 200 a}
    - {send: /, from: 3, gets: '403'}
    - {send: /, with: {x-forwarded-for: 192.0.2.1, x-real-ip: 192.0.2.1}, gets: '403'}
- {name: whitelist, annotations: {whitelist-source-range: 127.0.0.2}, requests: [{send: /, gets: '403'}, {send: /, from: 2, gets: 200 a}]}
- name: basic
  annotations: {auth-type: basic, auth-secret: users, auth-realm: 'Staff "only"'}
  paths: [Prefix / a, Prefix /.well-known/acme-challenge b]
  requests:
    - {send: /, gets: '401', headers: {www-authenticate: 'Basic realm="Staff \"only\""'}}
    - {send: /, with: {authorization: Basic YWRhOndyb25n}, gets: '401'}
    - {send: /, with: {authorization: Basic YWRhOnNlc2FtZQ==}, gets: 200 a, saw: {a: {authorization: null}}}
    - {send: /, with: {authorization: Basic YWRhOnNlc2FtZQ==, x-a-status: '401', x-a-headers: 'www-authenticate: Bearer'}, gets: 401 a, headers: {www-authenticate: Bearer}}
    - {send: /.well-known/acme-challenge/token, gets: 200 b}
    - {send: /.well-known/acme-challenge/..%2f..%2fsecret, gets: '400'}
- name: map
  annotations: {auth-type: basic, auth-secret: default/user-map, auth-secret-type: auth-map}
  requests: [{send: /, gets: '401'}, {send: /, with: {authorization: Basic YWRhOnNlc2FtZQ==}, gets: 200 a}]

- name: auth
  annotations:
    auth-url: http://login.default.svc.cluster.local/check?host=$host&to=$escaped_request_uri
    auth-response-headers: X-User, X-Tenant, Authorization
    auth-keepalive: '10'
    auth-keepalive-share-vars: 'true'
  requests:
    - send: POST /a/b?c=d
      from: 5
      upload: 100000
      with: {x-login-status: '202', x-login-headers: 'x-user: ada|x-other: 1|set-cookie: a=1|set-cookie: b=2', x-user: root, x-tenant: asked, authorization: Bearer x, x-original-url: forged, x-forwarded-uri: /public}
      gets: 200 a
      headers: {set-cookie: a=1 | b=2}
      saw:
        login: {':method': GET, ':path': '/check?host=auth.test&to=%2Fa%2Fb%3Fc%3Dd', host: login.default.svc.cluster.local, content-length: null, x-original-url: 'http://auth.test/a/b?c=d', x-original-method: POST, x-real-ip: 127.0.0.5, x-forwarded-for: 127.0.0.5, x-auth-request-redirect: '/a/b?c=d', x-forwarded-uri: null, x-tenant: asked, authorization: Bearer x, x-request-id: '~.+'}
        a: {x-user: ada, x-tenant: null, authorization: null, x-other: null, content-length: '100000'}
    - {send: /, with: {x_user: root}, gets: 200 a, saw: {a: {x_user: null}}}
    - {send: /, with: {x-login-status: '204'}, times: 6, gets: '~^(200 a(, )?)+$', saw: {login: {':peers': '~^[12]$'}}}
    - {send: /, with: {x-login-status: '401', x-login-headers: 'www-authenticate: Bearer realm="x"'}, gets: '401', headers: {www-authenticate: 'Bearer realm="x"', ':body': '~^authentication'}, saw: {a: {':count': '0'}}}
    - {send: /, with: {x-login-status: '403'}, gets: '403'}
    - {send: /, with: {x-login-status: '302', x-login-headers: 'location: /x'}, gets: '500', headers: {location: null}}
    - {send: /, with: {x-login-headers: 'set-cookie: a=1', x-a-status: '404'}, gets: 404 a, headers: {set-cookie: null}}
- name: request-id
  needs_defaults: true
  annotations: {auth-url: 'http://login.default.svc/', auth-keepalive-share-vars: 'true'}
  requests: [{send: /, with: {x-request-id: one}, gets: 200 a, saw: {login: {x-request-id: one}, a: {x-request-id: one}}}]
- name: slow-auth
  annotations: {auth-url: 'http://login.default.svc/', proxy-body-size: 1k}
  requests:
    - {send: POST /, with: {transfer-encoding: chunked, x-login-delay-ms: '200'}, upload: 1000, gets: 200 a}
    - {send: POST /, with: {transfer-encoding: chunked, x-login-delay-ms: '200'}, upload: 20000, gets: '413', saw: {a: {':count': '0'}}}
- name: signin
  annotations:
    auth-url: http://login.default.svc:80$request_uri
    auth-signin: https://$host/start
    auth-method: POST
    auth-request-redirect: https://$host/back
    auth-proxy-set-headers: default/login-headers
    auth-snippet: proxy_set_header X-Method $request_method;
    auth-always-set-cookie: 'true'
    configuration-snippet: |
      auth_request_set $token $upstream_http_x_token;
      proxy_set_header Authorization "Bearer $token";
  objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: login-headers}, data: {X-App: shop, X-Host: $host}}]
  requests:
    - send: /a?b=c&d
      with: {x-login-status: '401', x-login-headers: 'set-cookie: csrf=1'}
      gets: '302'
      headers: {location: 'https://signin.test/start?rd=http://signin.test%2Fa%3Fb%3Dc%26d', set-cookie: csrf=1}
      saw: {login: {':method': POST, ':path': '/a?b=c&d', x-auth-request-redirect: 'https://signin.test/back', x-app: shop, x-host: signin.test, x-method: GET}}
    - {send: /, with: {x-login-headers: 'set-cookie: a=1|x-token: abc', x-a-status: '500'}, gets: 500 a, headers: {set-cookie: a=1}, saw: {a: {authorization: Bearer abc}}}
- name: signin-param
  annotations: {auth-url: 'https://secure.default.svc:80/check', auth-signin: 'https://id.test/?app=1', auth-signin-redirect-param: next}
  requests:
    - {send: /a, with: {x-secure-status: '401'}, gets: '302', headers: {location: 'https://id.test/?app=1&next=http://signin-param.test%2Fa'}}
    - {send: /a, gets: 200 a}
- name: own-host
  annotations: {auth-url: 'https://$host/oauth2/auth?group=a', auth-signin: 'https://$host/oauth2/start?rd=$escaped_request_uri'}
  requests:
    - {send: /a, gets: 200 a, saw: {login: {':path': '/oauth2/auth?group=a', host: own-host.test}}}
    - {send: /a, with: {x-login-status: '401'}, gets: '302', headers: {location: 'https://own-host.test/oauth2/start?rd=%2Fa'}}
- {name: own-host-login, host: own-host.test, paths: [Prefix /oauth2 login]}
- name: auth-down
  annotations: {auth-url: 'http://down.default.svc/'}
  requests: [{send: /, gets: '500', saw: {a: {':count': '0'}}}]

- name: any
  annotations:
    satisfy: any
    allowlist-source-range: 127.0.0.2, 127.0.0.3
    limit-allowlist: 127.0.0.3, 127.0.0.4
    auth-type: basic
    auth-secret: users
    auth-url: http://login.default.svc/
    auth-response-headers: X-User
  requests:
    - {send: /, from: 2, with: {x-login-status: '401', x-user: root}, gets: 200 a, saw: {a: {x-user: null}}}
    - {send: /, from: 3, with: {x-login-status: '401'}, gets: 200 a}
    - {send: /, from: 4, with: {x-login-status: '401'}, gets: '401', headers: {www-authenticate: '~^Basic'}}
    - {send: /, with: {x-login-status: '401', authorization: Basic YWRhOnNlc2FtZQ==}, gets: 200 a}
    - {send: /, with: {x-login-status: '401', authorization: Basic YWRhOndyb25n}, gets: '401'}
    - {send: /, with: {x-login-status: '401', authorization: basic YWRhOndyb25n}, gets: '401'}
    - {send: /, gets: 200 a}
- name: address-or-password
  annotations: {satisfy: any, whitelist-source-range: 127.0.0.2, auth-type: basic, auth-secret: users}
  requests:
    - {send: /, from: 2, gets: 200 a}
    - {send: /, gets: '401'}
    - {send: /, with: {authorization: Basic YWRhOnNlc2FtZQ==}, gets: 200 a}
- name: all
  annotations: {satisfy: all, whitelist-source-range: 127.0.0.2, auth-type: basic, auth-secret: users}
  requests: [{send: /, from: 2, gets: '401'}, {send: /, with: {authorization: Basic YWRhOnNlc2FtZQ==}, gets: '403'}]

- name: mutual
  tls: mutual.test
  annotations: {auth-tls-secret: default/ca, auth-tls-pass-certificate-to-upstream: 'true', ssl-redirect: 'false'}
  requests:
    - send: https:/
      certificate: ada
      with: {ssl-client-subject-dn: CN=root}
      gets: 200 a
      saw: {a: {ssl-client-verify: SUCCESS, ssl-client-subject-dn: CN=ada, ssl-client-issuer-dn: CN=shop, ssl-client-cert: '~^-----BEGIN%20CERTIFICATE'}}
    - {send: 'https:/', gets: '400'}
    - {send: 'https:/', certificate: stranger, gets: closed}
    - {send: 'https:/', certificate: below-one, gets: 200 a}
    - {send: 'https:/', certificate: below-two, gets: closed}
    - {send: /, with: {ssl-client-verify: SUCCESS}, gets: '400'}
    - {send: 'https://no-ca.test/', certificate: stranger, with: {host: mutual.test}, gets: '421'}
- name: mutual-neighbour
  host: mutual.test
  paths: [Prefix /open b, Exact /.well-known/acme-challenge/token b]
  requests:
    - {send: 'https:/open', gets: '400'}
    - {send: 'https:/open', certificate: ada, gets: 200 b}
    - {send: /.well-known/acme-challenge/token, gets: 200 b}
- name: common-name
  tls: common-name.test
  annotations: {auth-tls-secret: ca, auth-tls-match-cn: 'CN=(ada|below-two)$', auth-tls-verify-depth: '2', auth-tls-error-page: 'https://help.test/certificates'}
  requests:
    - {send: 'https:/', certificate: ada, gets: 200 a, saw: {a: {ssl-client-cert: null}}}
    - {send: 'https:/', certificate: below-two, gets: 200 a}
    - {send: 'https:/', certificate: bo, gets: '403'}
    - {send: 'https:/', gets: '302', headers: {location: 'https://help.test/certificates'}}
  events: [AnnotationDiffers auth-tls-error-page]
- name: optional
  tls: optional.test
  annotations: {auth-tls-secret: ca-with-crl, auth-tls-verify-client: optional}
  requests:
    - {send: 'https:/', with: {ssl-client-verify: SUCCESS, ssl-client-subject-dn: CN=root}, gets: 200 a, saw: {a: {ssl-client-verify: NONE, ssl-client-subject-dn: null}}}
    - {send: 'https:/', certificate: ada, gets: 200 a, saw: {a: {ssl-client-verify: SUCCESS}}}
    - {send: 'https:/', certificate: bo, gets: closed}
- name: no-ca
  tls: no-ca.test
  annotations: {auth-tls-secret: ca, auth-tls-verify-client: optional_no_ca}
  requests:
    - {send: 'https:/', certificate: stranger, gets: 200 a, saw: {a: {ssl-client-verify: '~^FAILED:', ssl-client-issuer-dn: CN=elsewhere}}}
    - {send: 'https:/', certificate: ada, gets: 200 a, saw: {a: {ssl-client-verify: SUCCESS}}}
- name: passthrough-guarded
  annotations: {ssl-passthrough: 'true', allowlist-source-range: 127.0.0.2}
  paths: [Prefix / secure]
  requests: [{send: 'https:/', gets: closed}, {send: 'https:/', from: 2, gets: 200 secure}]
  events: [AnnotationDiffers address rules]

- name: per-minute
  annotations: {limit-rpm: '1', limit-whitelist: 127.0.0.3}
  paths: [Prefix / a, Prefix /other b]
  requests:
    - {send: /, times: 7, gets: '200 a, 200 a, 200 a, 200 a, 200 a, 200 a, 503'}
    - {send: /other, gets: '503'}
    - {send: /, from: 2, with: {x-a-status: '429'}, gets: 429 a}
    - {send: /, from: 3, times: 10, gets: '~^(200 a(, )?)+$'}
- name: per-second
  annotations: {limit-rps: '1', limit-burst-multiplier: '1'}
  requests: [{send: /, times: 30, gets: '~^200 a, 200 a, .*503'}]
- name: connections
  annotations: {limit-connections: '1', limit-allowlist: 127.0.0.3}
  scenario: concurrency_limit
  events: [AnnotationDiffers worker threads]
