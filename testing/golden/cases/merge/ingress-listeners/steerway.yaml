# The files add listeners to the proxy `ingress`, and win a port that both have.
services: {status: {}}
proxies:
  ingress:
    identities: [ingress.example.com]
    listeners:
      - {address: "127.0.0.1:8080", routes: [{to: status}]}
      - {address: "[::]:8443", protocol: tcp, to: status}
