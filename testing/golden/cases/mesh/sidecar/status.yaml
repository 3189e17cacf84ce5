status:
  HTTPRoute stranger/db:
    parents:
      - parentRef: {name: db, group: "", kind: Service, namespace: default}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
--- # step 2
status:
  ServicePolicy default/cart:
    ancestors:
      - ancestorRef: {name: cart, group: "", kind: Service, namespace: default}
        conditions: {Accepted: True Accepted}
        controllerName: steerway/gateway
