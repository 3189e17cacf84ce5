status:
  ServicePolicy default/internal:
    ancestors:
      - ancestorRef: {name: added, group: "", kind: Service, namespace: default}
        conditions: {Accepted: True Accepted}
        controllerName: steerway/services
      - ancestorRef: {name: deleted, group: "", kind: Service, namespace: default}
        conditions:
          Accepted: False TargetNotFound
          Accepted message: "it applies to nothing at the Service default/deleted, which does not exist"
        controllerName: steerway/services
      - ancestorRef: {name: differing, group: "", kind: Service, namespace: default}
        conditions: {Accepted: True Accepted}
        controllerName: steerway/services
      - ancestorRef: {name: misplaced, group: "", kind: Service, namespace: default}
        conditions:
          Accepted: False TargetNotFound
          Accepted message: "the Service default/misplaced has no port of that sectionName, so its xDS-enabled gRPC servers deny all calls; write the port's name"
        controllerName: steerway/services
      - ancestorRef: {name: replaced, group: "", kind: Service, namespace: default}
        conditions: {Accepted: True Accepted}
        controllerName: steerway/services
