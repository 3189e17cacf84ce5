# Certificates, keys, and the `tls` of services and listeners.
services:
  no-ca: {tls: {server_name: a.example.com}}
  no-name: {endpoints: [a.example.com:443, b.example.com:443], tls: {ca: certificates/ca.crt}}
  nothing-valid: {tls: {ca: missing.pem, sans: [], verify: true}}
  bad-name: {tls: {ca: certificates/shop.key, server_name: a b, sans: [a b]}}
  bad-sans: {tls: {ca: certificates/ca.crt, sans: a.example.com}}
  cert-alone: {tls: {ca: certificates/broken.pem, sans: [a], cert: certificates/client.crt}}
  key-alone: {tls: {ca: certificates/damaged.crt, sans: [a], key: certificates/client.key}}
  not-a-map: {tls: true}
proxies:
  edge:
    listeners:
      - {address: "0.0.0.0:1", routes: [], tls: {}}
      - {address: "0.0.0.0:2", routes: [], tls: {cert: missing.crt, key: certificates, client_ca: [a], ca: a}}
      - {address: "0.0.0.0:3", routes: [], tls: {cert: certificates/shop.key, key: certificates/shop.crt}}
      - {address: "0.0.0.0:4", routes: [], tls: {cert: certificates/shop.crt, key: certificates/blog.key}}
      - {address: "0.0.0.0:5", routes: [], tls: {cert: certificates/shop.crt, key: certificates/encrypted.key}}
      - {address: "0.0.0.0:6", routes: [], tls: {cert: certificates/shop.crt, key: certificates/ed25519.key}}
      - {address: "0.0.0.0:7", routes: [], tls: {cert: certificates/nameless.crt, key: certificates/shop.key}}
      - {address: "0.0.0.0:8", routes: [], tls: {cert: certificates/must-staple.crt, key: certificates/shop.key}}
      - {address: "0.0.0.0:9", routes: [], tls: {cert: certificates/no-signature.crt, key: certificates/shop.key}}
      - {address: "0.0.0.0:10", routes: [], tls: {cert: "-----BEGIN CERTIFICATE-----", key: "two\nlines"}}
      - {address: "0.0.0.0:11", routes: [], tls: yes}
