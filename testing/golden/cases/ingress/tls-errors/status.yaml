events:
  Ingress default/first:
    - reason: InvalidSecret
      note: "an entry of `tls` is ignored: give it a secretName"
    - reason: InvalidSecret
      note: "the Secret empty cannot be used for empty.example.com: tls.crt: this holds no certificate, or a damaged one; use PEM, with blocks that begin `-----BEGIN CERTIFICATE-----`"
    - reason: InvalidSecret
      note: "the Secret mismatched cannot be used for mismatched.example.com: tls.key: this key does not match the certificate; use the key that the certificate was issued for; in a chain, that certificate comes first"
    - reason: InvalidSecret
      note: "the Secret missing cannot be used for any host: there is no Secret of that name and the type kubernetes.io/tls or Opaque in the namespace default"
    - reason: InvalidSecret
      note: "the Secret nameless cannot be used for nameless.example.com: tls.crt: Envoy refuses a certificate that has neither a common name nor a SAN that is a DNS name, an IP address or a URI; have another issued"
  Ingress default/second:
    - reason: Conflict
      note: "the TLS of shop.example.com is ignored: the Ingress default/first set it first"
  Ingress other/third:
    - reason: Conflict
      note: "the TLS of any host is ignored: the older Ingress default/first has it"
    - reason: Conflict
      note: "the TLS of shop.example.com is ignored: the host belongs to the namespace default, by the older Ingress default/first; use another host, or give `serve` --ingress-shared-hosts"
