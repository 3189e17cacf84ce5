events:
  Ingress default/canary:
    - reason: UnsupportedAnnotation
      note: "a canary is not served, since it would take all requests, without the main Ingress's access rules; use the weights of an HTTPRoute"
    - reason: UnsupportedAnnotation
      note: "the annotation ingress.kubernetes.io/canary is ignored: Steerway does not support it"
  Ingress default/conditions:
    - reason: InvalidAnnotation
      note: "the annotation projectcontour.io/num-retries is ignored: it needs projectcontour.io/retry-on"
    - reason: InvalidAnnotation
      note: "the annotation projectcontour.io/per-try-timeout is ignored: it needs projectcontour.io/retry-on"
    - reason: InvalidAnnotation
      note: "the annotation projectcontour.io/retry-on is ignored: write Envoy's conditions, such as 5xx,reset,unavailable"
  Ingress default/foreign:
    - reason: UnsupportedAnnotation
      note: "the annotation ingress.kubernetes.io/enable-modsecurity is ignored: Steerway does not support it"
    - reason: UnsupportedAnnotation
      note: "the annotation ingress.kubernetes.io/limit-whitelist is ignored: Steerway does not support it"
    - reason: UnsupportedAnnotation
      note: "the annotation ingress.kubernetes.io/proxy-body-size is ignored: Steerway does not support it"
    - reason: UnsupportedAnnotation
      note: "the annotation projectcontour.io/unknown is ignored: Steerway does not support it"
  Ingress default/values:
    - reason: InvalidAnnotation
      note: "the annotation ingress.kubernetes.io/force-ssl-redirect is ignored: write \"true\" or \"false\""
    - reason: InvalidAnnotation
      note: "the annotation projectcontour.io/num-retries is ignored: write a whole number, or -1 for none"
    - reason: InvalidAnnotation
      note: "the annotation projectcontour.io/per-try-timeout is ignored: write a duration such as 30s or 1m30s, or infinity"
    - reason: InvalidAnnotation
      note: "the annotation projectcontour.io/response-timeout is ignored: write a duration such as 30s or 1m30s, or infinity"
    - reason: InvalidAnnotation
      note: "the annotation projectcontour.io/tls-maximum-protocol-version is ignored: write \"1.2\" or \"1.3\""
    - reason: InvalidAnnotation
      note: "the annotation projectcontour.io/tls-minimum-protocol-version is ignored: write \"1.2\" or \"1.3\""
