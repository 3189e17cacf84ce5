status:
  BackendTLSPolicy default/login:
    ancestors:
      - ancestorRef: {name: edge, group: gateway.networking.k8s.io, kind: Gateway, namespace: default}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
  GatewayClass steerway: {conditions: {Accepted: True Accepted}, supportedFeatures: (48 features a443a96b)}
  Gateway default/edge:
    addresses: []
    conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
    listeners:
      - name: public
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: staff
        attachedRoutes: 1
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  HTTPRoute default/shop:
    parents:
      - parentRef: {name: edge}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
  ListenerPolicy default/gateway:
    ancestors:
      - ancestorRef: {name: edge, group: gateway.networking.k8s.io, kind: Gateway, namespace: default}
        conditions: {Accepted: True Accepted}
        controllerName: steerway/gateway
  ListenerPolicy default/staff:
    ancestors:
      - ancestorRef: {name: edge, group: gateway.networking.k8s.io, kind: Gateway, namespace: default}
        conditions: {Accepted: True Accepted}
        controllerName: steerway/gateway
  RoutePolicy default/admin:
    ancestors:
      - ancestorRef: {name: edge, group: gateway.networking.k8s.io, kind: Gateway, namespace: default}
        conditions: {Accepted: True Accepted}
        controllerName: steerway/gateway
  RoutePolicy default/gateway:
    ancestors:
      - ancestorRef: {name: edge, group: gateway.networking.k8s.io, kind: Gateway, namespace: default}
        conditions: {Accepted: True Accepted}
        controllerName: steerway/gateway
  RoutePolicy default/harmless:
    ancestors:
      - ancestorRef: {name: edge, group: gateway.networking.k8s.io, kind: Gateway, namespace: default}
        conditions:
          Accepted: False Invalid
          Accepted message: "it is ignored: in `sticky`: `cookie` is missing; add `cookie: seat`"
        controllerName: steerway/gateway
      - ancestorRef: {name: gone, group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: default}
        conditions:
          Accepted: False Invalid
          Accepted message: "it is ignored: in `sticky`: `cookie` is missing; add `cookie: seat`"
        controllerName: steerway/gateway
  RoutePolicy default/newer:
    ancestors:
      - ancestorRef: {name: edge, group: gateway.networking.k8s.io, kind: Gateway, namespace: default}
        conditions:
          Accepted: False Conflicted
          Accepted message: "an older policy on the same target sets `compression`, so that one is used; its other keys apply"
        controllerName: steerway/gateway
  RoutePolicy default/public:
    ancestors:
      - ancestorRef: {name: edge, group: gateway.networking.k8s.io, kind: Gateway, namespace: default}
        conditions: {Accepted: True Accepted}
        controllerName: steerway/gateway
  RoutePolicy default/route:
    ancestors:
      - ancestorRef: {name: edge, group: gateway.networking.k8s.io, kind: Gateway, namespace: default}
        conditions: {Accepted: True Accepted}
        controllerName: steerway/gateway
  RoutePolicy default/upload:
    ancestors:
      - ancestorRef: {name: edge, group: gateway.networking.k8s.io, kind: Gateway, namespace: default}
        conditions: {Accepted: True Accepted}
        controllerName: steerway/gateway
  ServicePolicy default/web:
    ancestors:
      - ancestorRef: {name: web, group: "", kind: Service, namespace: default}
        conditions: {Accepted: True Accepted}
        controllerName: steerway/gateway
--- # step 2
status:
  ListenerPolicy default/staff:
    ancestors:
      - ancestorRef: {name: edge, group: gateway.networking.k8s.io, kind: Gateway, namespace: default}
        conditions:
          Accepted: False Invalid
          Accepted message: "its targets refuse all traffic: in `tls`: there is no Secret `default/files` of the type steerway/policy; create it with `kubectl create secret generic --type steerway/policy`"
        controllerName: steerway/gateway
  RoutePolicy default/gateway:
    ancestors:
      - ancestorRef: {name: edge, group: gateway.networking.k8s.io, kind: Gateway, namespace: default}
        conditions:
          Accepted: False Invalid
          Accepted message: "its targets refuse all traffic: in `basic_auth`: there is no Secret `default/files` of the type steerway/policy; create it with `kubectl create secret generic --type steerway/policy`"
        controllerName: steerway/gateway
