# A rule that cannot be followed answers 500, so that no wider rule takes its requests.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: steerway}
spec: {controllerName: steerway/gateway}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: steerway
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: partly-valid}
spec:
  parentRefs: [{name: edge}]
  rules:
    - backendRefs: [{name: web, port: 80}]
    - matches: [{path: {value: /extension}}]
      filters: [{type: ExtensionRef, extensionRef: {group: example.com, kind: Auth, name: a}}]
      backendRefs: [{name: web, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: partly-valid-matches}
spec:
  parentRefs: [{name: edge}]
  rules:
    - matches: [{path: {type: RegularExpression, value: "(?=a)"}}, {path: {value: /valid-match}}]
      backendRefs: [{name: web, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: external-auth}
spec:
  parentRefs: [{name: edge}]
  rules: [{matches: [{path: {value: /external-auth}}], filters: [{type: ExternalAuth, externalAuth: {protocol: HTTP}}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: backend-filter}
spec:
  parentRefs: [{name: edge}]
  rules: [{matches: [{path: {value: /backend-filter}}], backendRefs: [{name: web, port: 80, filters: [{type: URLRewrite, urlRewrite: {hostname: a}}]}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: host-header}
spec:
  parentRefs: [{name: edge}]
  rules: [{matches: [{path: {value: /host-header}}], filters: [{type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: Host, value: a}]}}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: path-type}
spec:
  parentRefs: [{name: edge}]
  rules: [{matches: [{path: {value: /path-type}}], filters: [{type: URLRewrite, urlRewrite: {path: {type: Other}}}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: new-path}
spec:
  parentRefs: [{name: edge}]
  rules: [{matches: [{path: {value: /new-path}}], filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplaceFullPath, replaceFullPath: new}}}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: scheme}
spec:
  parentRefs: [{name: edge}]
  rules: [{matches: [{path: {value: /scheme}}], filters: [{type: RequestRedirect, requestRedirect: {scheme: ftp}}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: status}
spec:
  parentRefs: [{name: edge}]
  rules: [{matches: [{path: {value: /status}}], filters: [{type: RequestRedirect, requestRedirect: {statusCode: 200}}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: session}
spec:
  parentRefs: [{name: edge}]
  rules: [{matches: [{path: {value: /session}}], sessionPersistence: {type: Cookie}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: duration}
spec:
  parentRefs: [{name: edge}]
  rules: [{matches: [{path: {value: /duration}}], timeouts: {request: soon}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: match-path}
spec:
  parentRefs: [{name: edge}]
  rules: [{matches: [{path: {value: "/a?b"}}], backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: match-type}
spec:
  parentRefs: [{name: edge}]
  rules: [{matches: [{path: {type: Glob, value: /a}}], backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: header-type}
spec:
  parentRefs: [{name: edge}]
  rules: [{matches: [{headers: [{type: Present, name: a}]}], backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: guarded-invalid-matches}
spec:
  parentRefs: [{name: edge}]
  rules:
    - matches:
        - {path: {value: /guarded}, headers: [{name: a, type: RegularExpression, value: "(?=a)"}]}
        - {path: {type: RegularExpression, value: "^/guarded-regex/(?!open).*"}}
      filters: [{type: ExternalAuth, externalAuth: {protocol: HTTP, backendRef: {name: web, port: 80}}}]
      backendRefs: [{name: web, port: 80}]
