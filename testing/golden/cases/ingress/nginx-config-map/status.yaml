events:
  ConfigMap edge/controller:
    - reason: AnnotationDiffers
      note: "the key load-balance differs from ingress-nginx: `round_robin` is the same, and `ewma` becomes least request, which goes by requests in progress and not by latency."
    - reason: AnnotationWithoutEffect
      note: "the key worker-processes has no effect: It tunes nginx itself."
    - reason: UnsupportedAnnotation
      note: "the key no-such-key is ignored: ingress-nginx does not document it"
--- # step 2
events:
  ConfigMap edge/controller:
    - reason: AnnotationDiffers
      note: "the key load-balance differs from ingress-nginx: `round_robin` is the same, and `ewma` becomes least request, which goes by requests in progress and not by latency."
    - reason: AnnotationWithoutEffect
      note: "the key worker-processes has no effect: It tunes nginx itself."
    - reason: UnsupportedAccessRule
      note: "the key enable-modsecurity cannot be honoured, so its routes answer 500: Steerway has no web application firewall. Put the firewall in front of the Envoys, or behind `auth-url`, and remove this."
    - reason: UnsupportedAnnotation
      note: "the key no-such-key is ignored: ingress-nginx does not document it"
  Ingress default/shop:
    - reason: UnsupportedAccessRule
      note: "its routes answer 500, since the key enable-modsecurity of the ConfigMap edge/controller cannot be honoured"
--- # step 3
events:
  Ingress default/shop:
    - reason: UnsupportedAccessRule
      note: "its routes answer 500, since the ConfigMap controller of --nginx-configmap, which may hold access rules, does not exist; create it, or leave out the flag"
    - reason: UnsupportedAccessRule
      note: "its routes answer 500, since the key enable-modsecurity of the ConfigMap edge/controller cannot be honoured"
