status:
  GRPCRoute default/newer:
    parents:
      - parentRef: {name: api, group: "", kind: Service, port: 1}
        conditions:
          Accepted: True Accepted
          ResolvedRefs: False BackendNotFound
          ResolvedRefs message: the Service default/missing does not exist
        controllerName: steerway/gateway
  HTTPRoute default/older:
    parents:
      - parentRef: {name: api, group: "", kind: Service, port: 1}
        conditions:
          Accepted: False Conflicted
          Accepted message: "the GRPCRoute default/newer is attached to the same port of the Service, and the two kinds cannot share one"
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
      - parentRef: {name: api, group: "", kind: Service, sectionName: http}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
--- # step 2
status:
  HTTPRoute default/older:
    parents:
      - parentRef: {name: api, group: "", kind: Service, port: 1}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
      - parentRef: {name: api, group: "", kind: Service, sectionName: http}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
  GRPCRoute default/newer: (removed)
--- # step 3
status:
  HTTPRoute default/older: (removed)
