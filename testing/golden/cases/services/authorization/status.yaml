status:
  ServicePolicy default/invalid:
    ancestors:
      - ancestorRef: {name: invalid, group: "", kind: Service, namespace: default}
        conditions:
          Accepted: False Invalid
          Accepted message: "the sidecars and xDS-enabled gRPC servers of its targets deny all calls: in `authorisation`: a ServicePolicy has no key `authorisation`; did you mean `authorization`?"
        controllerName: steerway/gateway
  ServicePolicy default/valid:
    ancestors:
      - ancestorRef: {name: valid, group: "", kind: Service, namespace: default}
        conditions: {Accepted: True Accepted}
        controllerName: steerway/gateway
