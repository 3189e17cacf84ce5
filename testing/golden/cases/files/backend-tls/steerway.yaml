# A service's `tls`: where SNI and the SANs come from, and mutual TLS.
services:
  by-endpoint: {endpoints: [api.example.com.:443], tls: {ca: certificates/ca.crt}}
  by-name: {protocol: http2, tls: {ca: certificates/other-ca.crt, server_name: API.example.com}}
  by-address: {protocol: tcp, tls: {ca: certificates/ca.crt, server_name: 10.0.0.1}}
  mutual:
    protocol: grpc
    tls:
      ca: certificates/combined.pem
      sans: ["spiffe://example.com/api", api.example.com]
      cert: certificates/client.crt
      key: certificates/client.key
proxies:
  edge:
    listeners:
      - {address: "0.0.0.0:80", routes: [{to: {by-endpoint: 1, by-name: 1, mutual: 1}}]}
      - {address: "0.0.0.0:5432", protocol: tcp, to: by-address}
