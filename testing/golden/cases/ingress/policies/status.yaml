status:
  RoutePolicy default/shop:
    ancestors:
      - ancestorRef: {name: shop, group: networking.k8s.io, kind: Ingress, namespace: default}
        conditions: {Accepted: True Accepted}
        controllerName: steerway/ingress-steerway
