status:
  GRPCRoute default/web:
    parents:
      - parentRef: {group: "", kind: Service, name: web}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
