--- # step 2
status:
  ServicePolicy default/cart:
    ancestors:
      - ancestorRef: {name: cart, group: "", kind: Service, namespace: default}
        conditions: {Accepted: True Accepted}
        controllerName: steerway/ingress-steerway
