# A listener's own settings, logs and traces, a service's policies, and raw fields.
services:
  web:
    endpoints: [10.0.0.1:80]
    slow_start: 30s
    proxy_protocol: v2
    envoy: {connect_timeout: 0.5s, ignore_health_on_host_removal: false}
  by-cookie: {endpoints: [10.0.0.2:80], balancer: ring_hash, hash_cookie: session, proxy_protocol: v1}
  by-address: {endpoints: [10.0.0.3:80], balancer: ring_hash, hash_client_ip: true}
  collector: {endpoints: [10.0.0.4:4317]}
proxies:
  edge:
    tracing: {to: collector, sample: 0.5, service_name: shop}
    access_log:
      fields: [time, status]
      request_headers: [x-tenant]
      response_headers: [content-type]
      labels: {region: 100% north}
      filter: {min_status: 400, min_duration: 1s, sample: 1}
      stdout: true
      opentelemetry: collector
    listeners:
      - address: 0.0.0.0:443
        proxy_protocol: true
        trusted_proxies: [10.0.0.0/8]
        envoy: {tcp_backlog_size: 128, http_connection_manager: {server_name: shop}}
        tls:
          certificates:
            - {cert: certificates/shop.crt, key: certificates/shop.key}
            - {cert: certificates/blog.crt, key: certificates/blog.key}
          client_ca: certificates/ca.crt
          client_cert_optional: true
          client_crl: certificates/ca.crl
          min_version: "1.2"
          max_version: "1.3"
          ciphers: [ECDHE-ECDSA-AES256-GCM-SHA384]
        routes:
          - {match: {path: /note}, respond: {status: 503, body: Back at noon.}}
          - {match: {path: /cookie}, to: by-cookie}
          - {match: {path: /address}, to: by-address}
          - rewrite: {regex: {pattern: "^/v1/(.*)$", substitution: /$1}}
            envoy: {route: {append_x_forwarded_host: true}}
            to: web
  quiet:
    tracing: false
    access_log:
      fields: [client, protocol, method, host, path, grpc_status, flags, details, route, service, backend, backend_error, attempts,
        duration_ms, bytes_received, bytes_sent, user_agent, request_id, trace_id, traceparent]
      stdout: false
    listeners:
      - address: 0.0.0.0:80
        trusted_proxies: [0.0.0.0/0]
        routes: [{redirect: {scheme: https}}, {respond: 204}]
      - address: 0.0.0.0:443
        protocol: tcp
        tls: {cert: certificates/shop.crt, key: certificates/shop.key, min_version: "1.3"}
        envoy: {tcp_proxy: {max_connect_attempts: 1}}
        to: collector
      - {address: 0.0.0.0:444, protocol: tcp, tls: {cert: certificates/shop.crt, key: certificates/shop.key, max_version: "1.2"}, to: collector}
