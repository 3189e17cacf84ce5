# The per-type SotW and delta views, and the view without keys, of all that names a config source.
services:
  web:
    endpoints: [web.example.com:443]
    tls: {ca: certificates/ca.crt, cert: certificates/client.crt, key: certificates/client.key}
proxies:
  edge:
    identities: ["spiffe://example.com/edge", edge.example.com]
    listeners:
      - address: 0.0.0.0:443
        tls: {cert: certificates/shop.crt, key: certificates/shop.key, client_ca: certificates/other-ca.crt}
        routes: [{to: web}]
      - {address: "0.0.0.0:5432", protocol: tcp, to: web}
    resources:
      - "@type": type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.Secret
        name: raw-key
        generic_secret: {secret: {inline_string: test}}
      - "@type": type.googleapis.com/envoy.config.cluster.v3.Cluster
        name: raw-cluster-with-a-key
        transport_socket:
          name: tls
          typed_config:
            "@type": type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
            common_tls_context: {tls_certificates: [{private_key: {inline_string: test}}]}
