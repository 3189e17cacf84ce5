events:
  Ingress default/crossed:
    - reason: InvalidAnnotation
      note: "the highest TLS version is ignored: it is below the lowest"
--- # step 3
events:
  Ingress default/blog:
    - reason: InvalidSecret
      note: "the Secret blog cannot be used for blog.example.com: there is no Secret of that name and the type kubernetes.io/tls or Opaque in the namespace default"
