# Defaults, paths, redirects, canaries and headers. `cases.rs` has the format.

- name: defaults
  tls: defaults.test
  needs_defaults: true
  requests:
    - {send: '/a/b?c=d', gets: '308', headers: {location: 'https://defaults.test/a/b?c=d', strict-transport-security: null}}
    - {send: /a/, gets: '308', headers: {location: 'https://defaults.test/a'}}
    - {send: '/a/?b', gets: '308', headers: {location: 'https://defaults.test/a/?b'}}
    - {send: /.well-known/acme-challenge/token, gets: 200 a}
    - send: https:/
      from: 7
      with: {x_user: root, x-real-ip: 192.0.2.1, x-forwarded-for: 192.0.2.1, x-forwarded-host: forged, x-forwarded-port: '1', x-request-id: mine, proxy: forged}
      gets: 200 a
      headers: {strict-transport-security: max-age=31536000; includeSubDomains}
      saw:
        a: {x_user: null, proxy: null, x-real-ip: 127.0.0.7, x-forwarded-for: 127.0.0.7, x-forwarded-host: defaults.test, x-forwarded-port: '443', x-forwarded-proto: https, x-forwarded-scheme: https, x-scheme: https, x-request-id: mine}
    - {send: POST https:/, upload: 1048576, gets: 200 a}
    - {send: POST https:/, with: {content-length: '1048577'}, gets: '413'}
    - {send: POST https:/, with: {transfer-encoding: chunked}, upload: 1000, gets: 200 a, saw: {a: {content-length: '1000'}}}
- name: without-tls
  needs_defaults: true
  paths: [Prefix /app a, ImplementationSpecific /literal.* b, Prefix /folder/ b]
  requests:
    - {send: /app, gets: 200 a, saw: {a: {x-forwarded-port: '80', x-request-id: '~.+'}}}
    - {send: /apple, gets: '404'}
    - {send: /literally, gets: '404'}
    - {send: /literal.*/x, gets: 200 b}
    - {send: '/folder?x', gets: '301', headers: {location: 'http://without-tls.test/folder/?x'}}
    - {send: /only-without-host, gets: '404'}
- {name: without-host, host: '', paths: [Prefix /only-without-host b], requests: [{send: 'http://any.test/only-without-host', gets: 200 b}]}
- name: relative
  needs_defaults: true
  annotations: {relative-redirects: 'true'}
  paths: [Prefix /folder/ a]
  requests: [{send: /folder, gets: '301', headers: {location: /folder/}}]
- name: solver
  host: defaults.test
  annotations: {whitelist-source-range: '0.0.0.0/0,::/0'}
  paths: [ImplementationSpecific /.well-known/acme-challenge/solved b]
  requests: [{send: /.well-known/acme-challenge/solved, gets: 200 b}]

- name: no-redirect
  tls: no-redirect.test
  annotations: {ssl-redirect: 'false'}
  requests: [{send: /, gets: 200 a}]
- name: slash
  tls: slash.test
  annotations: {ssl-redirect: 'true', preserve-trailing-slash: 'true'}
  requests: [{send: /a/, gets: '308', headers: {location: 'https://slash.test/a/'}}]
- name: forced
  annotations: {force-ssl-redirect: 'true'}
  requests: [{send: POST /a, with: {x-forwarded-proto: https}, gets: '308', headers: {location: 'https://forced.test/a'}}]
- name: permanent
  tls: permanent.test
  annotations: {permanent-redirect: 'https://new.test/home', ssl-redirect: 'true'}
  paths: [Prefix / missing]
  requests: [{send: '/a?b', gets: '301', headers: {location: 'https://new.test/home'}}]
- name: permanent-code
  annotations: {permanent-redirect: 'https://new.$host$request_uri', permanent-redirect-code: '308'}
  requests: [{send: '/a%20b?c=%25', with: {host: 'Permanent-Code.test:8080'}, gets: '308', headers: {location: 'https://new.permanent-code.test/a%20b?c=%25'}}]
- name: temporal
  annotations: {temporal-redirect: 'https://soon.test/', temporal-redirect-code: '307', permanent-redirect: 'https://new.test/'}
  requests: [{send: /, gets: '307', headers: {location: 'https://soon.test/'}}]
- name: app-root
  annotations: {app-root: /dashboard}
  paths: [Prefix /dashboard a]
  requests:
    - {send: '/?a', gets: '302', headers: {location: 'http://app-root.test/dashboard'}}
    - {send: /dashboard, gets: 200 a}
- name: www
  tls: www.test,www.www.test,test
  host: www.www.test
  annotations: {from-to-www-redirect: 'true'}
  requests:
    - {send: 'http://www.test/a?b', gets: '308', headers: {location: 'http://www.www.test/a?b'}}
    - {send: 'https://www.test/a', gets: '308', headers: {location: 'https://www.www.test/a'}}
- name: bare
  annotations: {from-to-www-redirect: 'true'}
  requests: [{send: 'http://www.bare.test/a', gets: '308', headers: {location: 'http://bare.test/a'}}]
- name: alias
  tls: alias.test,other-name.test
  annotations: {server-alias: 'other-name.test, real.test', ssl-redirect: 'false', allowlist-source-range: 127.0.0.1}
  requests:
    - {send: 'http://other-name.test/', gets: 200 a, saw: {a: {host: other-name.test}}}
    - {send: 'https://other-name.test/', gets: 200 a}
    - {send: 'http://other-name.test/', from: 2, gets: '403'}
    - {send: 'http://real.test/', gets: 200 foreign}
- {name: real, namespace: other, paths: [Prefix / foreign]}

- name: rewrite
  annotations: {rewrite-target: /$2, x-forwarded-prefix: /api}
  paths: ['ImplementationSpecific /api(/|$)(.*) a']
  requests:
    - {send: '/api/users/1?x=1', gets: 200 a, saw: {a: {':path': '/users/1?x=1', x-forwarded-prefix: /api}}}
    - {send: /API, gets: 200 a, saw: {a: {':path': /}}}
    - {send: /apiary, gets: '404'}
    - {send: /x/api/, gets: '404'}
- name: rewrite-spreads
  host: rewrite.test
  paths: [Exact /exact b, Prefix /api/internal/v1.0 b]
  requests:
    - {send: /EXACTLY/so, gets: 200 b, saw: {b: {':path': /EXACTLY/so}}}
    - {send: /api/internal/v1x0y, gets: 200 b}
- name: whole-path
  annotations: {rewrite-target: /new/$3}
  paths: [Prefix /old a]
  requests: [{send: /old/and/more, gets: 200 a, saw: {a: {':path': /new/}}}]
- name: same-path
  annotations: {rewrite-target: /}
  requests: [{send: /kept, gets: 200 a, saw: {a: {':path': /kept}}}]
- name: rewrite-url
  annotations: {rewrite-target: 'https://new.test/v2/$1'}
  paths: ['ImplementationSpecific /v1/(.*) a']
  requests: [{send: '/v1/users?a', gets: '302', headers: {location: 'https://new.test/v2/users?a'}}]
- name: regex
  annotations: {use-regex: 'true'}
  paths: ['ImplementationSpecific /item/[0-9]+ a', 'ImplementationSpecific /item/.* b', 'ImplementationSpecific /item/.*/reviews pool']
  requests:
    - {send: /Item/12x, gets: 200 a}
    - {send: /item/x, gets: 200 b}
    - {send: /item/12/reviews, gets: 200 pool}

- name: a-canary
  host: canary.test
  annotations: {canary: 'true', canary-by-header: X-Canary, canary-by-cookie: beta, canary-weight: '100'}
  paths: [Prefix / b]
- name: canary
  annotations: {allowlist-source-range: 127.0.0.1, upstream-vhost: inner.test}
  requests:
    - {send: /, gets: 200 b, saw: {b: {host: inner.test}}}
    - {send: /, with: {x-canary: never, cookie: beta=always}, gets: 200 a}
    - {send: /, with: {x-canary: always, cookie: beta=never}, gets: 200 b}
    - {send: /, with: {x-canary: other, cookie: 'a=b; beta=never'}, gets: 200 a}
    - {send: /, with: {cookie: 'not-beta=never'}, gets: 200 b}
    - {send: /, from: 2, with: {x-canary: always}, gets: '403'}
- {name: by-value}
- name: by-value-canary
  host: by-value.test
  annotations: {canary: 'true', canary-by-header: x-team, canary-by-header-value: red, canary-by-cookie: beta}
  paths: [Prefix / b]
  requests:
    - {send: /, with: {x-team: red}, gets: 200 b}
    - {send: /, with: {x-team: always}, gets: 200 a}
    - {send: /, with: {cookie: beta=always}, gets: 200 b}
- {name: by-pattern}
- name: by-pattern-canary
  host: by-pattern.test
  annotations: {canary: 'true', canary-by-header: x-team, canary-by-header-pattern: '^blue|green'}
  paths: [Prefix / b]
  requests:
    - {send: /, with: {x-team: dark-green-1}, gets: 200 b}
    - {send: /, with: {x-team: dark-blue}, gets: 200 a}
- {name: weight, annotations: {affinity: cookie}}
- name: weight-canary
  host: weight.test
  annotations: {canary: 'true', canary-weight: '500', canary-weight-total: '1000'}
  paths: [Prefix / b]
  requests:
    - {send: /, times: 40, forgets_cookies: true, gets: '~a, 200 b|b, 200 a'}
    - {send: /, times: 40, gets: '~^((200 a(, )?)+|(200 b(, )?)+)$'}
- {name: legacy, annotations: {affinity: cookie}}
- name: legacy-canary
  host: legacy.test
  annotations: {canary: 'true', canary-weight: '50', affinity-canary-behavior: legacy}
  paths: [Prefix / b]
  requests: [{send: /, times: 40, gets: '~a, 200 b|b, 200 a'}]
- name: lonely-canary
  annotations: {canary: 'true', canary-weight: '100'}
  requests: [{send: /, gets: '404'}]
  events: [Conflict no other Ingress]

- name: cors
  annotations: {enable-cors: 'true', auth-type: basic, auth-secret: users}
  requests:
    - send: OPTIONS /
      with: {origin: 'https://any.test', access-control-request-method: PUT}
      gets: '204'
      headers: {access-control-allow-origin: '*', access-control-allow-credentials: 'true', access-control-max-age: '1728000', access-control-allow-methods: 'GET, PUT, POST, DELETE, PATCH, OPTIONS', access-control-allow-headers: '~^DNT,.*Authorization$'}
    - {send: /, with: {origin: 'https://any.test'}, gets: '401', headers: {access-control-allow-origin: '*'}}
- name: cors-list
  annotations:
    enable-cors: 'true'
    cors-allow-origin: 'https://shop.test, https://*.partner.test:8443'
    cors-allow-methods: GET, PUT
    cors-allow-headers: X-Token
    cors-expose-headers: X-Total
    cors-allow-credentials: 'false'
    cors-max-age: '600'
  requests:
    - send: OPTIONS /
      with: {origin: 'https://one.partner.test:8443'}
      gets: '204'
      headers: {access-control-allow-origin: 'https://one.partner.test:8443', access-control-allow-methods: 'GET, PUT', access-control-allow-headers: X-Token, access-control-allow-credentials: null, access-control-max-age: '600'}
    - {send: /, with: {origin: 'https://shop.test'}, gets: 200 a, headers: {access-control-allow-origin: 'https://shop.test', access-control-expose-headers: X-Total}}
    - {send: /, with: {origin: 'https://a.b.partner.test:8443'}, gets: 200 a, headers: {access-control-allow-origin: null}}
    - {send: OPTIONS /, with: {origin: 'https://shopxtest', access-control-request-method: PUT}, gets: 200 a, headers: {access-control-allow-origin: null}}

- name: vhost
  needs_defaults: true
  annotations: {upstream-vhost: $service_name.$namespace.svc.cluster.local}
  requests: [{send: /, gets: 200 a, saw: {a: {host: a.default.svc.cluster.local, x-forwarded-host: vhost.test}}}]
- name: custom-headers
  annotations: {custom-headers: default/response-headers}
  objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: response-headers}, data: {X-Price: $5, X-Frame-Options: DENY}}]
  requests: [{send: /, with: {x-a-headers: 'x-frame-options: ALLOW'}, gets: 200 a, headers: {x-price: $5, x-frame-options: DENY}}]
- name: snippet
  annotations:
    configuration-snippet: |
      more_set_headers "Request-Id: $req_id" 'X-Fixed: 1';
      more_clear_headers X-Powered-By;
      add_header X-Cached yes;
      add_header X-Always $arg_name always;  # also on errors
      proxy_hide_header X-Internal;
      proxy_set_header X-Original "$scheme://$host$uri $cookie_Session";
      proxy_set_header X-Dropped "";
      proxy_set_header Upgrade $http_upgrade;
    server-snippet: 'more_set_headers "X-Whole-Host: 1";'
  requests:
    - send: /a?name=ada
      with: {x-a-headers: 'x-powered-by: php|x-internal: 1', x-dropped: x, x-original: forged, cookie: 'a=b; Session=7'}
      gets: 200 a
      headers: {request-id: '~^[0-9a-f-]{36}$', x-fixed: '1', x-powered-by: null, x-internal: null, x-cached: 'yes', x-always: ada}
      saw: {a: {x-original: 'http://snippet.test/a 7', x-dropped: null}}
    - {send: '/?name=bo', with: {x-a-status: '500'}, gets: 500 a, headers: {x-cached: null, x-always: bo}}
- name: snippet-return
  host: snippet.test
  annotations: {configuration-snippet: 'return 410 "gone";'}
  paths: [Prefix /gone a]
  requests: [{send: /gone, gets: '410', headers: {':body': gone, x-whole-host: '1'}}]
- name: proxy-redirect
  annotations:
    proxy-redirect-from: http://inner:8080/
    proxy-redirect-to: https://$host/app/
    proxy-cookie-domain: inner shop.test
    proxy-cookie-path: / /app/
  requests:
    - send: /
      with: {x-a-status: '302', x-a-headers: 'location: http://inner:8080/login|refresh: 5; url=http://inner:8080/x|set-cookie: a=1; Domain=.Inner; path=/x|set-cookie: b=2; Domain=inner.test'}
      gets: 302 a
      headers: {location: 'https://proxy-redirect.test/app/login', refresh: '5; url=https://proxy-redirect.test/app/x', set-cookie: 'a=1; Domain=.shop.test; path=/app/x | b=2; Domain=inner.test'}
    - {send: /, with: {x-a-headers: 'location: http://elsewhere/'}, gets: 200 a, headers: {location: 'http://elsewhere/'}}

- name: no-rule
  tls: no-rule.test
  annotations: {custom-http-errors: '404', default-backend: errors}
  paths: [Prefix /api a]
  needs_defaults: true
  objects:
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: moved, annotations: {nginx.ingress.kubernetes.io/permanent-redirect: 'https://new.test$request_uri'}}
      spec: {ingressClassName: nginx, rules: [{host: moved.test}]}
  requests:
    - {send: /other, gets: '308'}
    - {send: 'https:/other', gets: 404 errors}
    - {send: 'http://moved.test/a?b', gets: '301', headers: {location: 'https://new.test/a?b'}}
- name: linkerd
  annotations:
    configuration-snippet: |
      proxy_set_header l5d-dst-override $service_name.$namespace.svc.cluster.local:$service_port;
      grpc_set_header l5d-dst-override $service_name.$namespace.svc.cluster.local:$service_port;
  requests: [{send: /, gets: 200 a, saw: {a: {l5d-dst-override: 'a.default.svc.cluster.local:80'}}}]
