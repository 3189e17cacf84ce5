status:
  RoutePolicy default/slow:
    ancestors:
      - ancestorRef: {name: slow, group: networking.k8s.io, kind: Ingress, namespace: default}
        conditions: {Accepted: True Accepted}
        controllerName: steerway/gateway
