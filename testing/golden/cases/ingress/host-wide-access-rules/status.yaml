events:
  Ingress default/ipv4-only:
    - reason: UnsupportedAccessRule
      note: "its routes answer 500, since Steerway does not enforce ingress.kubernetes.io/whitelist-source-range, which may restrict access; remove that to serve them to anyone"
  Ingress default/master:
    - reason: UnsupportedAccessRule
      note: "its routes answer 500, since Steerway does not enforce nginx.org/basic-auth-secret, which may restrict access; remove that to serve them to anyone"
  Ingress default/mtls:
    - reason: UnsupportedAccessRule
      note: "its routes answer 500, since Steerway does not enforce ingress.kubernetes.io/auth-tls-secret, which may restrict access; remove that to serve them to anyone"
  Ingress default/open:
    - reason: UnsupportedAccessRule
      note: "its routes for master.example.com answer 500, since the Ingress default/master has an access rule for the whole host that Steerway does not enforce"
    - reason: UnsupportedAccessRule
      note: "its routes for mtls.example.com answer 500, since the Ingress default/mtls has an access rule for the whole host that Steerway does not enforce"
