# The keys of the controller's ConfigMap, which is other/controller. `cases.rs` has the format.

- name: first
  tls: first.test
  config: {}
  requests: [{send: /, gets: '308'}, {send: 'https:/', gets: 200 a}]
- name: headers
  tls: headers.test
  annotations: {custom-headers: own-headers}
  objects:
    - {apiVersion: v1, kind: ConfigMap, metadata: {name: to-client, namespace: other}, data: {X-Edge: $host}}
    - {apiVersion: v1, kind: ConfigMap, metadata: {name: to-backend, namespace: other}, data: {X-Via: edge, X-Start: '${msec}'}}
    - {apiVersion: v1, kind: ConfigMap, metadata: {name: own-headers}, data: {X-Own: '1'}}
  config:
    add-headers: other/to-client
    proxy-set-headers: to-backend
    hide-headers: X-Powered-By
    global-allowed-response-headers: X-Own
    hsts: 'true'
    hsts-max-age: '60'
    hsts-include-subdomains: 'false'
    hsts-preload: 'true'
    server-snippet: 'more_set_headers "X-Server: 1";'
    location-snippet: 'proxy_set_header X-Location 1;'
    enable-underscores-in-headers: 'true'
    allow-backend-server-header: 'true'
    proxy-add-original-uri-header: 'true'
    generate-request-id: 'true'
    proxy-cookie-domain: inner outer.test
    proxy-cookie-path: / /app/
    use-gzip: 'true'
    enable-brotli: 'true'
    ssl-protocols: TLSv1.2
    ssl-ciphers: ECDHE-ECDSA-CHACHA20-POLY1305
    http-redirect-code: '301'
    no-tls-redirect-locations: /plain
    relative-redirects: 'true'
  paths: [Prefix / a, Prefix /plain/ b]
  requests:
    - send: https:/a?b
      with: {x_user: ada, x-a-headers: 'x-powered-by: php|server: own|set-cookie: a=1; Domain=inner; Path=/'}
      gets: 200 a
      headers: {x-edge: headers.test, x-own: '1', x-server: '1', x-powered-by: null, server: own, strict-transport-security: max-age=60; preload, set-cookie: a=1; Domain=outer.test; Path=/app/, ':cipher': '~ECDHE.*CHACHA20'}
      saw: {a: {x_user: ada, x-via: edge, x-location: '1', x-original-uri: '/a?b', x-request-id: '~.+'}}
    - {send: 'https:/', with: {accept-encoding: gzip, x-a-repeat: '1000', x-a-headers: 'content-type: text/html'}, gets: 200 a, headers: {content-encoding: gzip}}
    - {send: 'https:/', with: {accept-encoding: br, x-a-repeat: '1000', x-a-headers: 'content-type: text/html'}, gets: 200 a, headers: {content-encoding: br}}
    - {send: /, gets: '301'}
    - {send: /plain/, gets: 200 b}
    - {send: /plain, gets: '301', headers: {location: /plain/}}
- name: not-allowed
  annotations: {custom-headers: own-headers}
  config: {hsts: 'false', ssl-redirect: 'false', keep-alive: '0', worker-processes: '4', proxy-body-size: many}
  requests:
    - {send: /, gets: '500'}
    - {send: 'http://first.test/', gets: 200 a, headers: {connection: close}}
    - {send: 'https://first.test/', gets: 200 a, headers: {strict-transport-security: null}}
    - {send: 'POST http://first.test/', with: {content-length: '1048577'}, gets: '413'}
  events: [UnsupportedAccessRule global-allowed-response-headers]
- name: backends
  annotations: {default-backend: errors}
  paths: [Prefix / a, Prefix /pool pool]
  config:
    proxy-body-size: '10'
    proxy-request-buffering: 'off'
    proxy-read-timeout: '1'
    proxy-send-timeout: '1'
    proxy-connect-timeout: '9'
    proxy-next-upstream: error timeout http_502
    proxy-next-upstream-tries: '4'
    proxy-next-upstream-timeout: '2'
    retry-non-idempotent: 'true'
    load-balance: round_robin
    upstream-keepalive-timeout: '1'
    custom-http-errors: '404'
    proxy-buffering: 'off'
    proxy-buffer-size: 16k
    service-upstream: 'false'
    keep-alive-requests: '1'
    http2-max-concurrent-streams: '7'
    client-header-timeout: '3'
  requests:
    - {send: POST /, upload: 11, gets: '413'}
    - {send: POST /, with: {transfer-encoding: chunked, x-a-padding: '16000'}, upload: 5, gets: 200 a, headers: {connection: close}, saw: {a: {transfer-encoding: chunked}}}
    - {send: POST /, with: {x-a-status: '502'}, gets: 502 a, saw: {a: {':count': '2'}}}
    - {send: /, with: {x-a-delay-ms: '50000'}, gets: '504'}
    - {send: /, with: {x-a-status: '404'}, gets: 404 errors}
    - {send: /pool, times: 5, gets: '~^(200 pool(, )?)+$', saw: {pool: {':ports': '3'}}}
  scenario: connection_settings
- name: global-auth
  paths: [Prefix / a, Prefix /health b]
  config:
    global-auth-url: http://foreign.other.svc/check
    global-auth-method: POST
    global-auth-signin: https://id.test/
    global-auth-signin-redirect-param: next
    global-auth-response-headers: X-Plan
    global-auth-request-redirect: /back
    global-auth-snippet: proxy_set_header X-Edge 1;
    global-auth-always-set-cookie: 'true'
    no-auth-locations: /health
  requests:
    - {send: /, with: {x-foreign-status: '401'}, gets: '302', headers: {location: 'https://id.test/?next=http://global-auth.test%2F'}}
    - send: /
      with: {x-foreign-headers: 'x-plan: gold|set-cookie: a=1', x-a-status: '404'}
      gets: 404 a
      headers: {set-cookie: a=1}
      saw: {foreign: {':method': POST, x-auth-request-redirect: /back, x-edge: '1'}, a: {x-plan: gold}}
    - {send: /health, with: {x-foreign-status: '401'}, gets: 200 b}
    - {send: 'http://exempt.test/', with: {x-foreign-status: '401'}, gets: 200 a}
- name: exempt
  annotations: {enable-global-auth: 'false', allowlist-source-range: 0.0.0.0/0, denylist-source-range: 192.0.2.1}
  config:
    whitelist-source-range: 127.0.0.2/31
    denylist-source-range: 127.0.0.3
    block-cidrs: 127.0.0.9
    block-user-agents: 'Bad Bot,~*^scanner'
    block-referers: '~spam\.test'
  requests:
    - {send: 'http://global-auth.test/', gets: '403'}
    - {send: 'http://global-auth.test/', from: 2, gets: 200 a}
    - {send: 'http://global-auth.test/', from: 3, gets: '403'}
    - {send: /, from: 3, gets: 200 a}
    - {send: /, from: 9, gets: '403'}
    - {send: /, with: {user-agent: bad bot}, gets: '403'}
    - {send: /, with: {user-agent: Scanner/1}, gets: '403'}
    - {send: /, with: {user-agent: no scanner}, gets: 200 a}
    - {send: /, with: {referer: 'https://spam.test/'}, gets: '403'}
- name: forwarded
  annotations: {allowlist-source-range: 192.0.2.1}
  config: {use-forwarded-headers: 'true', enable-real-ip: 'true', proxy-real-ip-cidr: 127.0.0.2, compute-full-forwarded-for: 'true', force-ssl-redirect: 'true'}
  requests:
    - send: /
      from: 2
      with: {x-forwarded-for: 192.0.2.1, x-forwarded-proto: https, x-forwarded-port: '443', x-forwarded-host: outer.test}
      gets: 200 a
      saw: {a: {x-real-ip: 192.0.2.1, x-forwarded-for: '192.0.2.1,127.0.0.2', x-forwarded-scheme: https, x-forwarded-port: '443', x-forwarded-host: outer.test}}
    - {send: /, from: 2, with: {x-forwarded-for: 192.0.2.2, x-forwarded-proto: https}, gets: '403'}
    - {send: /, from: 2, with: {x-forwarded-for: 192.0.2.1}, gets: '308'}
    - {send: /, with: {x-forwarded-for: 192.0.2.1, x-forwarded-proto: https}, gets: '308'}
- name: any-proxy
  config: {use-forwarded-headers: 'true'}
  requests: [{send: /, with: {x-forwarded-for: '192.0.2.1, 10.0.0.1'}, gets: 200 a, saw: {a: {x-real-ip: 192.0.2.1}}}]
- name: connections
  annotations: {limit-connections: '1'}
  config: {limit-req-status-code: '420', limit-conn-status-code: '429'}
  requests: [{send: 'http://limited.test/', times: 3, gets: '200 a, 200 a, 420'}]
  scenario: concurrency_status
- name: limited
  annotations: {limit-rpm: '1', limit-burst-multiplier: '1'}
  config: {http-snippet: 'deny 192.0.2.1;'}
  requests: [{send: /, gets: '500'}]
  events: [UnsupportedAccessRule http-snippet]
- name: proxy-protocol
  config: {use-proxy-protocol: 'true'}
  requests: [{send: /, proxied_for: 192.0.2.7, gets: 200 a, saw: {a: {x-real-ip: 192.0.2.7}}}]
