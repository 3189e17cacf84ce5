# A service that needs TLS gets no datagrams.
services:
  dns.default.svc.cluster.local:56/udp: {tls: {ca: certificates/ca.crt, server_name: dns.example.com}}
