# How backends are reached, chosen and stood in for. `cases.rs` has the format.

- name: https
  annotations: {backend-protocol: HTTPS}
  paths: [Prefix / secure]
  requests: [{send: /, gets: 200 secure, saw: {secure: {':sni': null, ':client': null, ':version': HTTP/1.1}}}]
- {name: grpc, annotations: {backend-protocol: GRPC}, requests: [{send: /, gets: 200 a, saw: {a: {':version': HTTP/2.0}}}]}
- name: grpcs
  annotations: {backend-protocol: GRPCS}
  paths: [Prefix / secure]
  requests: [{send: /, gets: 200 secure, saw: {secure: {':version': HTTP/2.0}}}]
- name: like-client
  tls: like-client.test
  annotations: {backend-protocol: AUTO_HTTP, ssl-redirect: 'false'}
  paths: [Prefix /tls secure, Prefix /plain a]
  requests: [{send: 'https:/tls', gets: 200 secure}, {send: /plain, gets: 200 a}]
- name: verified
  annotations:
    backend-protocol: HTTPS
    proxy-ssl-secret: default/proxy
    proxy-ssl-verify: 'on'
    proxy-ssl-name: backend.test
    proxy-ssl-server-name: 'on'
    proxy-ssl-protocols: TLSv1.2
    proxy-ssl-ciphers: ECDHE-ECDSA-CHACHA20-POLY1305
  paths: [Prefix / secure]
  requests:
    - {send: /, gets: 200 secure, saw: {secure: {':sni': backend.test, ':client': CN=proxy, ':tls': TLSv1_2, ':cipher': '~CHACHA20'}}}
- name: deep
  annotations: {backend-protocol: HTTPS, proxy-ssl-secret: ca, proxy-ssl-verify: 'on', proxy-ssl-name: backend.test, proxy-ssl-verify-depth: '2'}
  paths: [Prefix / deep]
  requests: [{send: /, gets: 200 deep, saw: {deep: {':sni': null, ':client': null}}}]
  events: [AnnotationWithoutEffect proxy-ssl-verify-depth]
- name: by-service-name
  annotations: {backend-protocol: HTTPS, proxy-ssl-secret: ca, proxy-ssl-verify: 'on'}
  paths: [Prefix / secure]
  requests: [{send: /, gets: 200 secure}]
- name: wrong-name
  annotations: {backend-protocol: HTTPS, proxy-ssl-secret: ca, proxy-ssl-verify: 'on', proxy-ssl-name: wrong.test}
  paths: [Prefix / secure]
  requests: [{send: /, gets: '503'}]
- name: wrong-ca
  annotations: {backend-protocol: HTTPS, proxy-ssl-secret: other-ca, proxy-ssl-verify: 'on'}
  paths: [Prefix / secure]
  requests: [{send: /, gets: '503'}]
- name: passthrough
  annotations: {ssl-passthrough: 'true', upstream-vhost: void.test, limit-rpm: '1', limit-burst-multiplier: '1'}
  paths: [Prefix / secure]
  requests:
    - {send: 'https:/', certificate: ada, times: 3, gets: '200 secure, 200 secure, 200 secure', saw: {secure: {':sni': passthrough.test, ':client': CN=ada, host: passthrough.test, x-request-id: null}}}
    - {send: 'https://ciphers.test/', with: {host: passthrough.test}, gets: '421'}
- name: ciphers
  tls: ciphers.test
  annotations: {ssl-ciphers: 'ECDHE-ECDSA-CHACHA20-POLY1305:ECDHE-ECDSA-AES256-GCM-SHA384', ssl-prefer-server-ciphers: 'true'}
  requests: [{send: 'https:/', only_tls_1_2: true, gets: 200 a, headers: {':cipher': '~CHACHA20'}}]

- name: body-size
  annotations: {proxy-body-size: 1k, proxy-request-buffering: 'on'}
  requests:
    - {send: POST /, upload: 1024, gets: 200 a}
    - {send: POST /, upload: 1025, gets: '413'}
    - {send: POST /, with: {transfer-encoding: chunked}, upload: 1025, gets: '413', saw: {a: {':count': '0'}}}
    - {send: POST /, with: {transfer-encoding: chunked}, upload: 10, gets: 200 a, saw: {a: {content-length: '10'}}}
- name: any-size
  annotations: {proxy-body-size: '0'}
  requests: [{send: POST /, upload: 3000000, gets: 200 a}]
- name: streamed
  annotations: {proxy-request-buffering: 'off'}
  requests: [{send: POST /, with: {transfer-encoding: chunked}, upload: 10, gets: 200 a, saw: {a: {transfer-encoding: chunked}}}]
- {name: unbuffered, annotations: {proxy-buffering: 'off'}, paths: [Prefix / stream], scenario: streaming}
- {name: early, annotations: {affinity: cookie, affinity-mode: persistent, proxy-request-buffering: 'off'}, paths: [Prefix / stream], scenario: early_response}
- name: as-envoy-does
  annotations: {proxy-buffer-size: 32k, proxy-http-version: '1.1', connection-proxy-header: keep-alive, service-upstream: 'false'}
  requests:
    - {send: /, with: {x-a-padding: '32000'}, gets: 200 a}
    - {send: /, times: 6, gets: '~^(200 a(, )?)+$', saw: {a: {':version': HTTP/1.1, ':peers': '~^[12]$'}}}
- name: tuning
  annotations: {proxy-buffers-number: '8', proxy-buffering: 'on', enable-access-log: 'false', proxy-read-timeout: 5s}
  requests: [{send: /, gets: 200 a}]
  events: [AnnotationWithoutEffect proxy-buffers-number, AnnotationDiffers always streams, UnsupportedAnnotation access_log, InvalidAnnotation without a unit]

- name: silence
  annotations: {proxy-read-timeout: '1', proxy-next-upstream: error timeout, proxy-next-upstream-tries: '2'}
  requests:
    - {send: /, with: {x-a-delay-ms: '50000'}, gets: '504', saw: {a: {':count': '2'}}}
    - {send: POST /, with: {x-a-delay-ms: '50000'}, gets: '504', saw: {a: {':count': '1'}}}
- name: no-silence
  needs_defaults: true
  annotations: {proxy-read-timeout: '3', proxy-next-upstream: 'off'}
  paths: [Prefix / stream]
  requests: [{send: /Drip, with: {x-seconds: '5'}, times: 1, gets: '200', headers: {':body': .....}}]
- name: retry-period
  annotations: {proxy-read-timeout: '1', proxy-next-upstream-timeout: '1'}
  requests: [{send: /, with: {x-a-delay-ms: '50000'}, gets: '504', saw: {a: {':count': '1'}}}]
  events: [AnnotationDiffers proxy-next-upstream-timeout]
- name: retry-status
  annotations: {proxy-next-upstream: error http_502}
  requests:
    - {send: PUT /, with: {x-a-status: '502'}, gets: 502 a, saw: {a: {':count': '3'}}}
    - {send: POST /, with: {x-a-status: '502'}, gets: 502 a, saw: {a: {':count': '1'}}}
    - {send: /, with: {x-a-status: '500'}, gets: 500 a, saw: {a: {':count': '1'}}}
- name: retry-post
  annotations: {proxy-next-upstream: error http_502 non_idempotent, proxy-next-upstream-tries: '4'}
  requests: [{send: POST /, upload: 10, with: {x-a-status: '502'}, gets: 502 a, saw: {a: {':count': '4'}}}]
- {name: hasty, annotations: {proxy-connect-timeout: '1', proxy-next-upstream-tries: '2'}, paths: [Prefix / stream]}
- {name: patient, annotations: {proxy-connect-timeout: '50', proxy-next-upstream: 'off'}, paths: [Prefix / stream], scenario: connect_timeout}
- {name: hasty-upload, annotations: {proxy-read-timeout: '1', proxy-send-timeout: '1', proxy-next-upstream: 'off'}}
- {name: slow-upload, annotations: {proxy-read-timeout: '1', proxy-send-timeout: '50', proxy-next-upstream: 'off'}, scenario: send_timeout}

- name: round-robin
  annotations: {load-balance: round_robin}
  paths: [Prefix / pool]
  requests: [{send: /, times: 5, gets: '~^(200 pool(, )?)+$', saw: {pool: {':ports': '3'}}}]
- name: hash
  annotations: {upstream-hash-by: '${uri}-$http_x_tenant'}
  paths: [Prefix / pool]
  requests: [{send: /a, with: {x-tenant: one}, times: 20, gets: '~^(200 pool(, )?)+$', saw: {pool: {':ports': '1'}}}]
- name: affinity
  annotations: {affinity: cookie, affinity-mode: balanced}
  paths: [Prefix /app pool]
  requests:
    - {send: /app, times: 20, gets: '~^(200 pool(, )?)+$', headers: {set-cookie: '~^INGRESSCOOKIE=[^;]+; Path=/app; HttpOnly$'}, saw: {pool: {':ports': '1'}}}
    - {send: /app, times: 60, forgets_cookies: true, gets: '~^(200 pool(, )?)+$', saw: {pool: {':ports': '3'}}}
- name: cookie
  annotations:
    affinity: cookie
    session-cookie-name: route
    session-cookie-path: /shop
    session-cookie-domain: cookie.test
    session-cookie-samesite: None
    session-cookie-conditional-samesite-none: 'true'
    session-cookie-secure: 'true'
    session-cookie-max-age: '3600'
    session-cookie-expires: '3600'
    proxy-cookie-path: / /app/
  paths: [Prefix / pool]
  requests:
    - send: /
      gets: 200 pool
      headers: {set-cookie: '~^route=[^;]+; Max-Age=3600; Path=/shop; Domain=cookie.test; SameSite=None; Secure; HttpOnly; Expires=\w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT$'}
    - {send: /, with: {user-agent: Mozilla/5.0 Chrome/60.0}, gets: 200 pool, headers: {set-cookie: '~Domain=cookie.test; Secure;'}}
- {name: persistent, annotations: {affinity: cookie, affinity-mode: persistent}, paths: [Prefix / growing], scenario: persistent_affinity}
- {name: stays, annotations: {affinity: cookie, affinity-mode: persistent, proxy-next-upstream: error http_503}, paths: [Prefix / pool]}
- name: moves
  annotations: {affinity: cookie, session-cookie-change-on-failure: 'true', proxy-next-upstream: error http_503}
  paths: [Prefix / pool]
  scenario: change_on_failure

- name: mirror
  annotations: {mirror-target: 'http://b.default.svc.cluster.local$request_uri', mirror-host: shadow.test, mirror-request-body: 'on'}
  requests: [{send: 'POST /x?y', upload: 10, gets: 200 a, saw: {b: {':path': '/x?y', host: shadow.test, content-length: '10'}}}]
- name: errors
  annotations: {custom-http-errors: '403,404,503', default-backend: errors, denylist-source-range: 127.0.0.2}
  requests:
    - send: /missing?a
      with: {x-a-status: '404', x-a-repeat: '200000', x-a-headers: 'content-encoding: gzip', accept: application/json}
      gets: 404 errors
      headers: {':body': errors, content-encoding: null, x-steerway-request-method: null}
      saw: {errors: {':path': /, x-code: '404', x-format: application/json, x-original-uri: '/missing?a', x-namespace: default, x-ingress-name: errors, x-service-name: a, x-service-port: '80', host: errors.test}}
    - {send: HEAD /, with: {x-a-status: '404'}, gets: 404 errors, headers: {':body': ''}}
    - {send: /, with: {x-a-status: '404', x-a-repeat: '0'}, gets: 404 errors, headers: {':body': errors}}
    - {send: /, with: {x-a-status: '500'}, gets: 500 a, headers: {':body': a, x-steerway-request-method: null}}
    - {send: /, from: 2, gets: 403 errors, headers: {':body': errors}}
- name: own-errors
  annotations: {custom-http-errors: '404,413', default-backend: errors, disable-proxy-intercept-errors: 'true', proxy-body-size: '1'}
  requests:
    - {send: /, with: {x-a-status: '404'}, gets: 404 a}
    - {send: POST /, upload: 2, gets: 413 errors}
- name: stand-in
  annotations: {default-backend: errors}
  paths: [Prefix / down, Prefix /up a]
  requests:
    - {send: POST /x, upload: 5, gets: 503 errors, saw: {errors: {':path': /x, x-service-name: down, content-length: '5'}}}
    - {send: /up, gets: 200 a}
- name: late
  annotations: {default-backend: errors}
  paths: [Prefix / late]
  objects: [{apiVersion: v1, kind: Service, metadata: {name: late}, spec: {ports: [{name: http, port: 80}]}}]
- {name: late-main, host: late-canary.test}
- {name: late-canary, annotations: {canary: 'true', canary-weight: '100'}, paths: [Prefix / late], scenario: readiness}
