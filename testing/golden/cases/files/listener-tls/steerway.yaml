# A listener's `tls`: key formats, a chain and key in one file, client certificates, and an expired certificate.
proxies:
  edge:
    listeners:
      - {address: "0.0.0.0:443", tls: {cert: certificates/blog.crt, key: certificates/blog.key}, routes: []}
      - address: 0.0.0.0:444
        tls: {cert: certificates/rsa.crt, key: certificates/rsa.key, client_ca: certificates/other-ca.crt}
        routes: []
      - {address: "0.0.0.0:445", tls: {cert: certificates/combined.pem, key: certificates/combined.pem}, routes: []}
      - {address: "0.0.0.0:446", tls: {cert: certificates/expired.crt, key: certificates/shop.key}, routes: []}
