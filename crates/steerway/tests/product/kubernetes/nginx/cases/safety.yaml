# What a tenant's annotations must not do, and what fails closed. `cases.rs` has the format.

- name: foreign-auth
  annotations: {auth-url: 'http://foreign.other.svc.cluster.local/private', auth-response-headers: 'X-Auth-Request-User, X-Secret, X-Auth-Token'}
  requests:
    - send: /
      with: {x-secret: forged, x-http-method-override: DELETE, x-foreign-headers: 'x-auth-request-user: ada|x-auth-token: 1|x-secret: 1|set-cookie: session=1|set-cookie: _oauth2_proxy=2'}
      gets: 200 a
      headers: {set-cookie: _oauth2_proxy=2, x-secret: null}
      saw: {a: {x-auth-request-user: ada, x-secret: null, x-auth-token: null}, foreign: {x-http-method-override: null}}
    - {send: /, with: {x-foreign-status: '403', x-foreign-headers: 'x-secret: 1'}, gets: '403', headers: {':body': "access is denied\n", x-secret: null}}
    - {send: /, with: {x-foreign-status: '404'}, gets: '500', headers: {':body': "the authentication service has failed\n"}}
    - {send: /, with: {x-foreign-status: '401', x-foreign-headers: 'www-authenticate: Basic realm="secret"'}, gets: '401', headers: {www-authenticate: 'Basic realm="Restricted"'}}
  events: ['AnnotationDiffers does not give away x-', 'AnnotationDiffers sets only cookies']
- name: foreign-path
  annotations: {auth-url: 'http://foreign.other.svc$request_uri'}
  requests: [{send: /, gets: '500', saw: {foreign: {':count': '0'}}}]
  events: [UnsupportedAccessRule only a path without variables]
- name: foreign-address
  annotations: {auth-url: 'http://foreign.other.svc/', auth-snippet: 'proxy_set_header X-Forwarded-For 10.0.0.1;'}
  requests: [{send: /, gets: '500', saw: {foreign: {':count': '0'}}}]
  events: [UnsupportedAccessRule no x-forwarded-for]
- name: foreign-spelling
  annotations: {auth-url: 'http://foreign.other.svc/', auth-snippet: 'proxy_set_header X.Real.IP 10.0.0.1;'}
  requests: [{send: /, gets: '500', saw: {foreign: {':count': '0'}}}]
  events: [UnsupportedAccessRule no x.real.ip]
- name: foreign-hops
  annotations:
    auth-url: http://foreign.other.svc/oauth2/auth
    auth-snippet: proxy_set_header X-Real-IP $http_x_forwarded_for; proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
  requests:
    - send: /
      with: {x-forwarded-for: 10.0.0.1, forwarded: for=10.0.0.1, x.real.ip: 10.0.0.1}
      gets: 200 a
      saw: {foreign: {x-real-ip: 127.0.0.1, x-forwarded-for: 127.0.0.1, forwarded: null, x.real.ip: null}}
- name: foreign-post
  annotations: {auth-url: 'http://foreign.other.svc/reset', auth-method: POST}
  requests: [{send: /, gets: '500', saw: {foreign: {':count': '0'}}}]
  events: [UnsupportedAccessRule steerway/auth-service]
- name: foreign-variable
  annotations:
    auth-url: http://foreign.other.svc/private
    configuration-snippet: auth_request_set $s $upstream_http_x_secret; add_header X-Read $s;
  requests: [{send: /, gets: '500', saw: {foreign: {':count': '0'}}}]
  events: [UnsupportedAccessRule does not give away x-secret]
- name: shared-auth
  annotations: {auth-url: 'http://shared.other.svc/', auth-method: POST, auth-response-headers: X-Plan}
  requests:
    - {send: /, with: {x-shared-headers: 'x-plan: gold|set-cookie: session=1'}, gets: 200 a, headers: {set-cookie: session=1}, saw: {a: {x-plan: gold}}}

- {name: admin-port, annotations: {auth-url: 'http://127.0.0.1:9901/ready'}, requests: [{send: /, gets: '500'}], events: [UnsupportedAccessRule own machine]}
- {name: localhost, annotations: {auth-url: 'https://localhost.:9901/ready'}, requests: [{send: /, gets: '500'}], events: [UnsupportedAccessRule own machine]}
- {name: plain-server, annotations: {auth-url: 'http://login.test/'}, requests: [{send: /, gets: '500'}], events: [UnsupportedAccessRule must speak HTTPS]}
- name: external-name
  annotations: {auth-url: 'http://outside.default.svc/'}
  objects: [{apiVersion: v1, kind: Service, metadata: {name: outside}, spec: {type: ExternalName, externalName: foreign.other.svc.cluster.local}}]
  requests: [{send: /, gets: '500'}]
  events: [UnsupportedAccessRule --ingress-external-names]
- {name: chosen-server, annotations: {auth-url: 'http://$http_x_server/'}, requests: [{send: /, gets: '500'}], events: [UnsupportedAccessRule cannot choose the server]}
- name: asks-itself
  annotations: {auth-url: 'https://$host/oauth2/auth'}
  requests: [{send: /, gets: '500', saw: {a: {':count': '0'}}}]
  events: [UnsupportedAccessRule no rule of the host]
- name: foreign-mirror
  annotations: {mirror-target: 'http://foreign.other.svc$request_uri', default-backend: other/foreign}
  paths: [Prefix / down]
  requests: [{send: /, gets: '503', saw: {foreign: {':count': '0'}}}]
  events: [InvalidAnnotation mirror-target, InvalidAnnotation another namespace]

- {name: foreign-users, annotations: {auth-type: basic, auth-secret: other/users}, requests: [{send: /, with: {authorization: Basic YWRhOnNlc2FtZQ==}, gets: '500'}], events: [UnsupportedAccessRule another namespace]}
- {name: foreign-ca, tls: foreign-ca.test, annotations: {auth-tls-secret: other/ca}, paths: [Prefix /a a], events: [UnsupportedAccessRule another namespace]}
- {name: foreign-ca-neighbour, host: foreign-ca.test, requests: [{send: 'https:/', certificate: ada, gets: '500'}], events: [UnsupportedAccessRule whole host]}
- {name: missing-ca, tls: missing-ca.test, annotations: {auth-tls-secret: missing}, paths: [Prefix /a a], events: [UnsupportedAccessRule there is no Secret]}
- {name: missing-ca-neighbour, host: missing-ca.test, requests: [{send: 'https:/', gets: '500'}], events: [UnsupportedAccessRule whole host]}
- {name: missing-users, annotations: {auth-type: basic, auth-secret: missing}, requests: [{send: /, gets: '500'}], events: [UnsupportedAccessRule there is no Secret]}
- {name: digest, annotations: {auth-type: digest, auth-secret: users}, requests: [{send: /, gets: '500'}], events: [UnsupportedAccessRule only `basic`]}
- {name: bad-range, annotations: {whitelist-source-range: '127.0.0.1, 10.0.0/8'}, requests: [{send: /, gets: '500'}], events: [UnsupportedAccessRule 10.0.0/8]}
- {name: empty-range, annotations: {whitelist-source-range: ''}, requests: [{send: /, gets: '500'}], events: [UnsupportedAccessRule list the addresses]}
- {name: firewall, annotations: {enable-modsecurity: 'true'}, requests: [{send: /, gets: '500'}], events: [UnsupportedAccessRule no web application firewall]}
- {name: no-firewall, annotations: {enable-modsecurity: 'false'}, requests: [{send: /, gets: 200 a}]}
- name: passthrough-login
  annotations: {ssl-passthrough: 'true', auth-type: basic, auth-secret: users}
  paths: [Prefix / secure]
  requests: [{send: 'https:/', gets: closed, saw: {secure: {':count': '0'}}}]
  events: [UnsupportedAccessRule closes the connections]

- {name: open, host: snippets.test, annotations: {use-regex: 'true'}, paths: ['ImplementationSpecific /.* b']}
- name: snippets
  annotations: {configuration-snippet: 'more_set_headers "A: b"; deny all;'}
  paths: [Prefix /admin a]
  requests: [{send: /ADMINS, gets: '500'}, {send: /else, gets: 200 b}]
  events: [UnsupportedAccessRule `deny`]
- name: look-ahead
  host: snippets.test
  annotations: {use-regex: 'true', whitelist-source-range: 192.0.2.1}
  paths: ['ImplementationSpecific /staff/(?!public).* a']
  requests: [{send: /staff/x, gets: '500'}]
  events: [InvalidPath not a valid regex]
- {name: wide-regex, host: guarded-prefix.test, paths: ['ImplementationSpecific /.* b']}
- name: guarded-prefix
  annotations: {whitelist-source-range: 192.0.2.1}
  paths: [Prefix /admin a]
  requests: [{send: /admin/x, gets: '403'}, {send: /%61dmin, gets: '403'}, {send: //admin, gets: '403'}]
- {name: open-signs, host: guarded-signs.test, annotations: {use-regex: 'true'}, paths: ['Prefix / b']}
- name: guarded-signs
  annotations: {whitelist-source-range: 192.0.2.1}
  paths: ['ImplementationSpecific /[\w-.]+:purge a']
  requests: [{send: '/a.b:purge', gets: '403'}, {send: /a.b%3Apurge, gets: '400'}, {send: /a.b%3Aread, gets: 200 b}]
- {name: open-space, host: guarded-space.test, paths: [Prefix / b]}
- name: guarded-space
  annotations: {use-regex: 'true', whitelist-source-range: 192.0.2.1}
  paths: ['ImplementationSpecific /report\s\d+ a']
  requests: [{send: /report%201, gets: '400'}, {send: /report%20x, gets: 200 b}]
- name: plain-space
  paths: [Prefix / b]
  objects:
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: with-space, annotations: {nginx.ingress.kubernetes.io/whitelist-source-range: 192.0.2.1}}
      spec:
        ingressClassName: nginx
        rules: [{host: plain-space.test, http: {paths: [{pathType: ImplementationSpecific, path: /my docs, backend: {service: {name: a, port: {number: 80}}}}]}}]
  requests: [{send: /my%20docs, gets: '500'}, {send: /my%20dogs, gets: 200 b}]
- {name: shorter-open, host: longer-regex.test, paths: [Prefix /api b]}
- name: longer-regex
  annotations: {rewrite-target: /$1, whitelist-source-range: 192.0.2.1}
  paths: ['ImplementationSpecific /(.*) a']
  requests: [{send: /api, gets: '403'}, {send: /api/x, gets: '403'}]
- {name: exact-root-1, host: exact-root.test, annotations: {use-regex: 'true'}, paths: [Exact / b], needs_defaults: true, events: [InvalidPath the exact path]}
- name: exact-root-2
  host: exact-root.test
  annotations: {whitelist-source-range: 192.0.2.1}
  requests: [{send: /secret, gets: '403'}]
- {name: open-escapes, host: guarded-escapes.test, paths: [Prefix / b, 'ImplementationSpecific /my%20docs/public/.* b']}
- name: guarded-escapes
  annotations: {use-regex: 'true', whitelist-source-range: 192.0.2.1}
  paths: ['ImplementationSpecific /my%20docs/.* a', 'ImplementationSpecific /a%2Bb/secret a']
  requests:
    - {send: /my%20docs/secret, gets: '403'}
    - {send: /my%20docs%2Fsecret, gets: '400'}
    - {send: /a%2Bb%2Fsecret, gets: '400'}
    - {send: /a+b/secret, gets: '403'}
    - {send: /my%20docs/public/a%20b, gets: 200 b}
- {name: second-location-1, host: second-location.test, paths: [Prefix /api b]}
- name: second-location-2
  host: second-location.test
  annotations: {use-regex: 'true', whitelist-source-range: 192.0.2.1}
  paths: [ImplementationSpecific /api/ a]
  requests: [{send: /api, gets: 200 b}, {send: /api/x, gets: '403'}]
- {name: open-slash, host: guarded-root.test, paths: [Prefix /api/ b, ImplementationSpecific /app b]}
- name: guarded-root
  annotations: {whitelist-source-range: 192.0.2.1}
  needs_defaults: true
  requests: [{send: /api, gets: '301'}, {send: /api/x, gets: 200 b}, {send: /app/x, gets: 200 b}, {send: /apple, gets: '403'}]
- {name: probe, needs_defaults: true, requests: [{send: 'http://unknown.test/healthz', gets: '200'}, {send: /healthz, gets: 200 a}]}
- {name: open-main, host: guarded-canary.test}
- name: guarded-canary
  annotations: {canary: 'true', canary-weight: '100', whitelist-source-range: 192.0.2.1}
  paths: [Prefix / b]
  requests: [{send: /, gets: 200 a}]
  events: [UnsupportedAccessRule the canary is not served]
- name: z-foreign-canary
  host: guarded-canary.test
  namespace: other
  annotations: {canary: 'true', canary-weight: '100', server-alias: stolen.test}
  paths: [Prefix / foreign]
  requests: [{send: /, gets: 200 a}, {send: 'http://stolen.test/', gets: '404'}]
  events: [Conflict --ingress-shared-hosts]
- name: z-foreign-regex
  host: basic.test
  namespace: other
  annotations: {use-regex: 'true', app-root: /x, server-alias: copy.test}
  paths: [Prefix /x foreign]
  requests: [{send: /, gets: '401'}, {send: /.WELL-known/acme-challenge/x, gets: '401'}, {send: 'http://copy.test/', gets: '404'}]
  events: [Conflict --ingress-shared-hosts]

- name: text-stays-text
  annotations:
    x-forwarded-prefix: '%ENVIRONMENT(PATH)% "]] os.exit() --'
    rewrite-target: /%25x/$1
    auth-url: http://login.default.svc/%REQ(x)%?$http_x_value
    configuration-snippet: more_set_headers "X-Echo:%DOWNSTREAM_LOCAL_ADDRESS%$http_x_value";
  paths: ['ImplementationSpecific /(.*) a']
  requests:
    - send: /y
      with: {x-value: '%HOSTNAME% #a'}
      gets: 200 a
      headers: {x-echo: '%DOWNSTREAM_LOCAL_ADDRESS%%HOSTNAME% #a'}
      saw: {a: {x-forwarded-prefix: '%ENVIRONMENT(PATH)% "]] os.exit() --', ':path': /%25x/y}, login: {':path': '/%REQ(x)%?%HOSTNAME%%20%23a'}}
- name: line-breaks
  annotations: {x-forwarded-prefix: "a\r\nx-forged: 1", upstream-vhost: "a\nb", affinity: cookie, session-cookie-path: '/; Domain=test'}
  requests: [{send: /, gets: 200 a, headers: {set-cookie: '~; Path=/; HttpOnly$'}, saw: {a: {x-forged: null, x-forwarded-prefix: null, host: line-breaks.test}}}]
  events: [InvalidAnnotation x-forwarded-prefix]
- {name: parenthesis}
- name: parenthesis-canary
  host: parenthesis.test
  annotations: {canary: 'true', canary-by-header: x-team, canary-by-header-pattern: 'a)|(?:.*'}
  paths: [Prefix / b]
  requests: [{send: /, with: {x-team: always}, gets: 200 a}]
  events: [InvalidAnnotation not a valid regex]
