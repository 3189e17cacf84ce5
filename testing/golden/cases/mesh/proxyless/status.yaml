status:
  ServicePolicy default/api:
    ancestors:
      - ancestorRef: {name: api, group: "", kind: Service, namespace: default}
        conditions: {Accepted: True Accepted}
        controllerName: steerway/services
