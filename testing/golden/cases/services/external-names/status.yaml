events:
  Ingress default/web:
    - reason: InvalidAnnotation
      note: "the Service default/localhost: its externalName is not used, since it leads to the proxy's own machine"
