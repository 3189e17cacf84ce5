# TCP listeners: addresses, splits, and TLS termination.
services:
  db: {protocol: tcp}
  db-next: {protocol: tcp}
  web: {}
proxies:
  edge:
    listeners:
      - {address: "[::]:5432", protocol: tcp, to: {db-next: {weight: 10}, db: 90, web: 0}}
      - {address: "0.0.0.0:5432", protocol: tcp, to: db}
      - address: "[::ffff:127.0.0.1]:5433"
        protocol: tcp
        tls: {cert: certificates/shop.crt, key: certificates/shop.key}
        to: db
