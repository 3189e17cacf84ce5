status:
  GatewayClass steerway: {conditions: {Accepted: True Accepted}, supportedFeatures: (48 features a443a96b)}
  Gateway default/edge:
    addresses: []
    conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
    listeners:
      - name: http
        attachedRoutes: 2
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  HTTPRoute default/backend-filter:
    parents:
      - parentRef: {name: edge}
        conditions:
          Accepted: False UnsupportedValue
          Accepted message: "Dropped Rule 1: a backend's filters can only change headers; move the URLRewrite to the rule"
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
  HTTPRoute default/duration:
    parents:
      - parentRef: {name: edge}
        conditions:
          Accepted: False UnsupportedValue
          Accepted message: "Dropped Rule 1: `soon` is not a duration"
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
  HTTPRoute default/external-auth:
    parents:
      - parentRef: {name: edge}
        conditions:
          Accepted: False UnsupportedValue
          Accepted message: "Dropped Rule 1: the backend of its ExternalAuth cannot be used"
          ResolvedRefs: False BackendNotFound
          ResolvedRefs message: the Service default/ does not exist
        controllerName: steerway/gateway
  HTTPRoute default/guarded-invalid-matches:
    parents:
      - parentRef: {name: edge}
        conditions:
          Accepted: False UnsupportedValue
          Accepted message: "Dropped Rule 1: the value of `a` is not a valid regex: look-around, including look-ahead and look-behind, is not supported; use RE2's syntax, in ASCII; put a `\\` before a sign that is meant as itself, also a `-` in a class"
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
  HTTPRoute default/header-type:
    parents:
      - parentRef: {name: edge}
        conditions:
          Accepted: False UnsupportedValue
          Accepted message: "Dropped Rule 1: a match of the type Present is not supported"
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
  HTTPRoute default/host-header:
    parents:
      - parentRef: {name: edge}
        conditions:
          Accepted: False UnsupportedValue
          Accepted message: "Dropped Rule 1: the change to the header `Host` is not valid: rewrite the host instead of changing the header `Host`"
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
  HTTPRoute default/match-path:
    parents:
      - parentRef: {name: edge}
        conditions:
          Accepted: False UnsupportedValue
          Accepted message: "Dropped Rule 1: `/a?b` is not a path"
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
  HTTPRoute default/match-type:
    parents:
      - parentRef: {name: edge}
        conditions:
          Accepted: False UnsupportedValue
          Accepted message: "Dropped Rule 1: a match of the type Glob is not supported"
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
  HTTPRoute default/new-path:
    parents:
      - parentRef: {name: edge}
        conditions:
          Accepted: False UnsupportedValue
          Accepted message: "Dropped Rule 1: its new path is not valid: begin a path with `/`, leave out the query, and percent-encode spaces, `\\` and all that is not ASCII"
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
  HTTPRoute default/partly-valid:
    parents:
      - parentRef: {name: edge}
        conditions:
          Accepted: True Accepted
          PartiallyInvalid: True UnsupportedValue
          PartiallyInvalid message: "Dropped Rule 2: a filter of the type ExtensionRef is not supported"
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
  HTTPRoute default/partly-valid-matches:
    parents:
      - parentRef: {name: edge}
        conditions:
          Accepted: False UnsupportedValue
          Accepted message: "Dropped Rule 1: `(?=a)` is not a valid regex: look-around, including look-ahead and look-behind, is not supported; use RE2's syntax, in ASCII; put a `\\` before a sign that is meant as itself, also a `-` in a class"
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
  HTTPRoute default/path-type:
    parents:
      - parentRef: {name: edge}
        conditions:
          Accepted: False UnsupportedValue
          Accepted message: "Dropped Rule 1: this type of change to a path is not supported"
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
  HTTPRoute default/scheme:
    parents:
      - parentRef: {name: edge}
        conditions:
          Accepted: False UnsupportedValue
          Accepted message: "Dropped Rule 1: a redirect cannot have the scheme ftp"
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
  HTTPRoute default/session:
    parents:
      - parentRef: {name: edge}
        conditions: {Accepted: True Accepted, ResolvedRefs: True ResolvedRefs}
        controllerName: steerway/gateway
  HTTPRoute default/status:
    parents:
      - parentRef: {name: edge}
        conditions:
          Accepted: False UnsupportedValue
          Accepted message: "Dropped Rule 1: a redirect cannot have the status 200"
          ResolvedRefs: True ResolvedRefs
        controllerName: steerway/gateway
