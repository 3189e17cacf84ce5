# The listeners of xDS-enabled gRPC servers, with and without mutual TLS and rules.
services:
  checkout:
    protocol: grpc
    tls: {ca: certificates/ca.crt, sans: [shop.test], cert: certificates/shop.crt, key: certificates/shop.key}
    authorization:
      allow:
        - {identities: ["spiffe://shop.test/*"], paths: ["/shop.Checkout/*"], ips: [10.0.0.0/8]}
      deny:
        - {identities: [spiffe://shop.test/cart], paths: [/shop.Checkout/Pay], ips: [10.0.0.7]}
  open: {protocol: grpc}
