events:
  Ingress default/api:
    - reason: AnnotationDiffers
      note: "the annotation nginx.ingress.kubernetes.io/auth-response-headers differs from ingress-nginx: a Service of another namespace does not give away x-plan, unless it has the annotation steerway/auth-service: \"true\""
    - reason: AnnotationDiffers
      note: "the annotation nginx.ingress.kubernetes.io/auth-url differs from ingress-nginx: a Service of another namespace sets only cookies named _oauth2_proxy*, and no challenge of its own, unless it has the annotation steerway/auth-service: \"true\""
status:
  RoutePolicy default/api:
    ancestors:
      - ancestorRef: {name: api, group: networking.k8s.io, kind: Ingress, namespace: default}
        conditions: {Accepted: True Accepted}
        controllerName: steerway/gateway
