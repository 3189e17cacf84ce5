events:
  Ingress default/web:
    - reason: Conflict
      note: "the path /twice of any host is listed twice, and only the first counts"
    - reason: InvalidBackend
      note: "a backend of the kind `resource` is not supported; requests for it get 503"
    - reason: InvalidBackend
      note: "the Service default/external is an ExternalName, which could lead to another namespace; to allow that, give `serve` --ingress-external-names; requests for it get 503"
    - reason: InvalidBackend
      note: "the Service default/missing does not exist; requests for it get 503"
    - reason: InvalidBackend
      note: "the Service default/web has no TCP port 53; requests for it get 503"
    - reason: InvalidBackend
      note: "the Service default/web has no TCP port admin; requests for it get 503"
--- # step 3
events:
  Ingress default/web:
    - reason: Conflict
      note: "the path /twice of any host is listed twice, and only the first counts"
    - reason: InvalidBackend
      note: "a backend of the kind `resource` is not supported; requests for it get 503"
    - reason: InvalidBackend
      note: "the Service default/external is an ExternalName, which could lead to another namespace; to allow that, give `serve` --ingress-external-names; requests for it get 503"
    - reason: InvalidBackend
      note: "the Service default/missing does not exist; requests for it get 503"
    - reason: InvalidBackend
      note: "the Service default/web does not exist; requests for it get 503"
    - reason: InvalidBackend
      note: "the Service default/web has no TCP port 53; requests for it get 503"
    - reason: InvalidBackend
      note: "the Service default/web has no TCP port admin; requests for it get 503"
