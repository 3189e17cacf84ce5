status:
  GRPCRoute default/web:
    parents:
      - parentRef: {name: web, group: "", kind: Service}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
