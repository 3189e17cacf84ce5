events:
  Ingress default/master:
    - reason: UnsupportedAccessRule
      note: "its routes answer 500, since Steerway does not enforce nginx.org/basic-auth-secret, which may restrict access; remove that to serve them to anyone"
  Ingress default/mtls:
    - reason: UnsupportedAccessRule
      note: "the annotation nginx.ingress.kubernetes.io/auth-tls-secret cannot be honoured, so its routes answer 500: the Secret ca cannot be used: there is no Secret of that name and the type kubernetes.io/tls or Opaque in the namespace default"
  Ingress default/open:
    - reason: UnsupportedAccessRule
      note: "its routes answer 500, since the Ingress default/mtls asks for client certificates for the whole host, and the Secret ca cannot be used: there is no Secret of that name and the type kubernetes.io/tls or Opaque in the namespace default"
    - reason: UnsupportedAccessRule
      note: "its routes for master.example.com answer 500, since the Ingress default/master has an access rule for the whole host that Steerway does not enforce"
