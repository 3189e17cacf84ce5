events:
  Ingress default/closed:
    - reason: InvalidPath
      note: "the path `/broken(*` is ignored: it is not a valid regex: repetition operator missing expression; use RE2's syntax, in ASCII; put a `\\` before a sign that is meant as itself, also a `-` in a class"
    - reason: UnsupportedAccessRule
      note: "its routes answer 500, since Steerway does not enforce haproxy.org/allow-list, ingress.kubernetes.io/auth-url, which may restrict access; remove that to serve them to anyone"
  Ingress default/closed-beside-regex:
    - reason: UnsupportedAccessRule
      note: "its routes answer 500, since Steerway does not enforce alb.ingress.kubernetes.io/scheme, which may restrict access; remove that to serve them to anyone"
  Ingress default/open:
    - reason: UnsupportedAccessRule
      note: "its routes to the Service default/guarded answer 500, since Steerway does not enforce konghq.com/plugins, which may restrict access; remove that to serve them to anyone"
    - reason: UnsupportedAccessRule
      note: "the path /admin of shop.example.com answers 500, since the Ingress default/closed has an access rule for it"
  Ingress default/regex:
    - reason: UnsupportedAnnotation
      note: "the annotation ingress.kubernetes.io/use-regex is ignored: Steerway does not support it"
