events:
  Ingress default/web:
    - reason: InvalidPath
      note: "some paths are ignored: a namespace's Ingresses may have 100 without a host"
