events:
  Ingress default/web:
    - reason: InvalidAnnotation
      note: "the Service default/localhost: it is an ExternalName service that points to localhost, the proxy's own machine, so that name is not used"
