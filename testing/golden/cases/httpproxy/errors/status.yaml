status:
  ExtensionService default/auth:
    conditions:
      Valid: True Valid
      Valid message: Valid ExtensionService
  ExtensionService default/unused:
    conditions:
      Valid: False ErrorPresent
      Valid message: "At least one error present, see Errors for details"
      errors: ["ServiceError: ServiceUnresolvedReference: the Service default/absent does not exist"]
  HTTPProxy default/conditions:
    conditions:
      Valid: False ErrorPresent
      Valid message: "At least one error present, see Errors for details"
      errors:
        - "RouteError: PathMatchConditionsNotValid: routes[1] answers 500: the regex of the path is not valid: unopened group; use RE2's syntax, in ASCII; put a `\\` before a sign that is meant as itself, also a `-` in a class"
    currentStatus: invalid
    description: "At least one error present, see Errors for details"
  HTTPProxy default/host:
    conditions:
      Valid: False ErrorPresent
      Valid message: "At least one error present, see Errors for details"
      errors: ["SpecError: UnknownField: the host is not served: Steerway does not know the field spec.virtualhost.newerGuard"]
    currentStatus: invalid
    description: "At least one error present, see Errors for details"
  HTTPProxy default/routes:
    conditions:
      Valid: False ErrorPresent
      Valid message: "At least one error present, see Errors for details"
      errors:
        - "IncludeError: DuplicateMatchConditions: includes[1] is ignored: an earlier include has the same conditions"
        - "IncludeError: RootIncludesRoot: the root HTTPProxy default/host cannot be included; remove its virtualhost"
        - "RouteError: RateLimitPolicyNotValid: routes[5] answers 500: a global limit needs a rate limit service; give `serve` a --contour-config with rateLimitService"
        - "RouteError: ResponseHeaderPolicyInvalid: routes[4] answers 500: the header Host cannot be set here"
        - "RouteError: RouteActionCountNotValid: routes[2] answers 500: it must have exactly one of services, requestRedirectPolicy and directResponsePolicy"
        - "RouteError: TimeoutPolicyNotValid: routes[3] answers 500: timeoutPolicy.response is not valid: write a duration such as 30s or 1m30s, or infinity"
        - "SpecError: UnknownField: routes[1] answers 500: Steerway does not know the field spec.routes[1].newerPolicy"
    currentStatus: invalid
    description: "At least one error present, see Errors for details"
  HTTPProxy default/secret:
    conditions:
      Valid: False ErrorPresent
      Valid message: "At least one error present, see Errors for details"
      errors:
        - "TLSError: SecretNotValid: the host is not served: the Secret default/absent cannot be used: there is no Secret of that name and the type kubernetes.io/tls or Opaque in the namespace default"
    currentStatus: invalid
    description: "At least one error present, see Errors for details"
  HTTPProxy default/tcp:
    conditions:
      Valid: False ErrorPresent
      Valid message: "At least one error present, see Errors for details"
      errors:
        - "TCPProxyError: TLSIncompatibleFeatures: tcpproxy closes its connections: authorization and jwtProviders cannot be enforced on them; remove those"
    currentStatus: invalid
    description: "At least one error present, see Errors for details"
  HTTPProxy default/twice:
    conditions:
      Valid: False ErrorPresent
      Valid message: "At least one error present, see Errors for details"
      errors:
        - "VirtualHostError: DuplicateVhost: routes.example.com is not served: the older HTTPProxy default/routes has it; include this one there"
    currentStatus: invalid
    description: "At least one error present, see Errors for details"
  HTTPProxy team/elsewhere:
    conditions:
      Valid: False ErrorPresent
      Valid message: "At least one error present, see Errors for details"
      errors: ["RootNamespaceError: RootProxyNotAllowedInNamespace: root HTTPProxy cannot be defined in this namespace"]
    currentStatus: invalid
    description: "At least one error present, see Errors for details"
