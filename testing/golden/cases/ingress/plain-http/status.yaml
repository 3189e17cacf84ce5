events:
  Ingress default/invalid:
    - reason: InvalidAnnotation
      note: "the annotation kubernetes.io/ingress.allow-http is taken as false: write \"true\" or \"false\""
