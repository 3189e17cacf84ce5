events:
  Ingress blog/web:
    - reason: Conflict
      note: "blog.example.com has no HTTPS: the wildcard certificate of the Ingress shop/web is for its own namespace; add a `tls` entry"
