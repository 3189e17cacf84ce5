events:
  Ingress default/web:
    - reason: InvalidAnnotation
      note: "the Service default/invalid: its annotation projectcontour.io/max-connections is ignored: write a whole number above 0"
    - reason: InvalidAnnotation
      note: "the Service default/invalid: its annotation projectcontour.io/max-pending-requests is ignored: write a whole number above 0"
    - reason: InvalidAnnotation
      note: "the Service default/invalid: its annotation projectcontour.io/max-requests is ignored: write a whole number above 0"
