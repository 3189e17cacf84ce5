# Generated from Steerway's own types. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: routepolicies.policy.steerway, labels: {gateway.networking.k8s.io/policy: Inherited}}
spec:
  group: policy.steerway
  scope: Namespaced
  names: {kind: RoutePolicy, plural: routepolicies, categories: [steerway]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Status, type: string, jsonPath: ".status.ancestors[*].conditions[?(@.type==\"Accepted\")].reason"}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: "Policies for the requests of a Gateway, a listener, a route, a rule or an Ingress."
          required: [spec]
          properties:
            spec:
              type: object
              required: [targetRefs]
              x-kubernetes-preserve-unknown-fields: true
              properties:
                targetRefs:
                  description: "The objects of the same namespace that it applies to. A sectionName names a listener, a rule or a port."
                  type: array
                  minItems: 1
                  maxItems: 16
                  items:
                    type: object
                    required: [kind, name]
                    properties:
                      group: {type: string, enum: [gateway.networking.k8s.io, networking.k8s.io]}
                      kind: {type: string, enum: [Gateway, ListenerSet, HTTPRoute, GRPCRoute, TLSRoute, TCPRoute, Ingress]}
                      name: {type: string, minLength: 1, maxLength: 253}
                      sectionName: {type: string, minLength: 1, maxLength: 253}
                timeout:
                  description: "The timeout of the whole request; 0s is none. Default: 15s until the response begins, or gRPC's deadline."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                retry:
                  description: "Default: up to 6 tries of a request that never reached a backend, or of a GET whose connection was reset."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    attempts:
                      description: "The number of attempts, including the first. Default: 3."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    codes:
                      description: "What else to retry: gRPC statuses, HTTP statuses, or classes of them."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    timeout:
                      description: "The per-try timeout, until the response headers. Default: 15s, unless the route has a `timeout`."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    backoff:
                      description: "The base interval of the exponential backoff between attempts. Default: 25ms."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                idle_timeout:
                  description: "Ends a request, a TCP connection or a UDP session on which nothing has moved for this long; 0s is never. Default: 5m, none for gRPC, 1h for TCP, 1m for UDP."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                request_headers:
                  description: Changes the headers that the backend gets.
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    set:
                      description: Header values that overwrite any existing ones.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    add:
                      description: Header values to append to any existing ones.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    remove:
                      description: "Headers to remove, before any are set or added."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                response_headers:
                  description: Changes the headers that the client gets.
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    set:
                      description: Header values that overwrite any existing ones.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    add:
                      description: Header values to append to any existing ones.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    remove:
                      description: "Headers to remove, before any are set or added."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                rewrite:
                  description: Changes the host or the path that the backend sees.
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    host:
                      description: The host that the backend sees.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    path:
                      description: "Replaces the whole path, and keeps the query."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    path_prefix:
                      description: Replaces the matched prefix of the path.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    regex:
                      description: Replaces what a regex matches in the path.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        pattern:
                          description: An RE2 regex. Each match in the path is replaced.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        substitution:
                          description: "What replaces a match. `\\1` or `$1` stands for its first group."
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                mirror:
                  description: "A service that gets a copy of each request, or a map of services to percentages."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                grpc_web:
                  description: "`true`: translates the gRPC-Web of browsers into gRPC. Other requests pass unchanged."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                cors:
                  description: Lets pages of other origins call this route.
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    origins:
                      description: "Such as `https://shop.example`, `https://*.shop.example` or `*`."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    methods:
                      description: "The methods allowed besides GET, HEAD and POST, or `*`."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    headers:
                      description: "The request headers allowed besides the safelisted ones, or `*`."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    expose_headers:
                      description: "The response headers that a script may read, or `*`."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    credentials:
                      description: "Whether requests may carry cookies. Default: false."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    max_age:
                      description: How long a browser may keep the answer to its preflight.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                allow_ips:
                  description: The addresses and CIDRs of the only clients to admit. Others get 403.
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                deny_ips:
                  description: "The addresses and CIDRs of clients that get 403, also if `allow_ips` has them."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                basic_auth:
                  description: Asks for a user name and a password. A request without valid ones gets 401.
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    users:
                      description: "An htpasswd file, with bcrypt, apr1 or SHA hashes. The first two need the agent."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    user_header:
                      description: "The header in which the backend gets the user's name. Default: none."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                oidc:
                  description: "Sends a browser without a session to an OpenID Connect provider, to log in."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    issuer:
                      description: "The provider's issuer URL."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    client_id:
                      description: The id that the provider gave this application.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    client_secret:
                      description: A file that holds the client secret.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    client_auth:
                      description: "How the secret is sent to the provider. Default: basic, unless its discovery document leaves that out."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    scopes:
                      description: "The scopes to ask for besides `openid`."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    callback_path:
                      description: "The path of the redirect URI, on the request's own host. Default: /oauth2/callback."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    logout_path:
                      description: "The path that ends the session. Default: /oauth2/logout."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    forward_token:
                      description: "Whether the backend gets the access token, as `Authorization: Bearer`. Default: false."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    ca:
                      description: "A PEM file of the CAs that verify the provider. Default: those of the server's system."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    authorization_endpoint:
                      description: "In place of discovery: where browsers log in."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    token_endpoint:
                      description: "In place of discovery: where Envoy redeems a code."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    end_session_endpoint:
                      description: "In place of discovery: where browsers log out. Default: only Envoy's session ends."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                jwt:
                  description: "Requires a JSON Web Token. A request without a valid one gets 401, or 403 for another audience."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    issuer:
                      description: "What the token's `iss` must be."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    audiences:
                      description: "The token's `aud` must have one of these. Default: any."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    jwks:
                      description: "The issuer's JSON Web Key Set: a URL, which Envoy fetches, or a file."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    ca:
                      description: "A PEM file of the CAs that verify the URL. Default: those of the server's system."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    claims_to_headers:
                      description: A map from claims to the headers in which the backend gets them. A dot leads into a nested claim.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    cookie:
                      description: "A cookie that may hold the token, besides `Authorization: Bearer`."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                external_auth:
                  description: Asks a service about each request. One that it refuses gets its answer.
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    to:
                      description: "The service to ask. It is asked over gRPC if that is its protocol, and else over HTTP."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    headers_to_backend:
                      description: "The headers of the service's answer that the backend gets. No client can send these."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    headers_to_service:
                      description: "The request's headers that the service gets. Default: all."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    path_prefix:
                      description: "For HTTP: put before the request's own path."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    max_body:
                      description: "Sends the request's body too. One over this size gets 413. Default: no body is sent."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    timeout:
                      description: "How long the service has to answer. Default: 5s."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                rate_limit:
                  description: "A rate limit, or a list of them. A request over one gets 429."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    requests:
                      description: How many requests are admitted in each period. They may come all at once.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    per:
                      description: "The period, in whole seconds. With `service`, it is 1s, 1m, 1h or 1d."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    by:
                      description: "`client_ip`, or `{header: NAME}`: each value has a limit of its own. Default: all requests share one."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        header:
                          description: The request header whose values each have a limit. Requests without it share one.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                    service:
                      description: "Envoy's rate limit service, which counts across all Envoys. Default: each Envoy counts by itself."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    domain:
                      description: "The domain in the configuration of `service`. Default: steerway."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                max_request_body:
                  description: "The largest request body, such as 10MB. A larger one gets 413. Default: no limit."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                compression:
                  description: "Compresses responses of text, such as HTML, JSON and scripts, for clients that accept it."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    encodings:
                      description: "The encodings that clients may choose from. Default: gzip and brotli."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                sticky:
                  description: "Keeps each client on one backend, by a cookie."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    cookie:
                      description: The name of the cookie that Envoy sets.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    max_age:
                      description: "How long the browser keeps the cookie. Default: until it closes."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                error_pages:
                  description: "A map from statuses, or `4xx` and `5xx`, to the files that replace the bodies of those responses."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                allow_override:
                  description: "On a Gateway or a ListenerSet: whether the policies of routes may replace these guards, or turn them off. Default: false."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
              description: "A file is written as SECRET/KEY, of a Secret of the type steerway/policy, and a service as NAME:PORT. Either may begin with NAMESPACE/."
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
