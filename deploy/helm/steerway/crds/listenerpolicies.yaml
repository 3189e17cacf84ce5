# Generated from Steerway's own types. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: listenerpolicies.policy.steerway, labels: {gateway.networking.k8s.io/policy: Inherited}}
spec:
  group: policy.steerway
  scope: Namespaced
  names: {kind: ListenerPolicy, plural: listenerpolicies, categories: [steerway]}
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
          description: "Settings for the listeners of a Gateway, or for the port of one listener."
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
                      group: {type: string, enum: [gateway.networking.k8s.io]}
                      kind: {type: string, enum: [Gateway]}
                      name: {type: string, minLength: 1, maxLength: 253}
                      sectionName: {type: string, minLength: 1, maxLength: 253}
                proxy_protocol:
                  description: "`true`: every connection starts with a PROXY header, v1 or v2, that has the client's address."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                trusted_proxies:
                  description: "The addresses and CIDRs of the proxies whose X-Forwarded-* headers are believed."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                access_log:
                  description: "A line of JSON for each request or connection. Default: true, on Envoy's standard output."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    fields:
                      description: "The fields to log. Default: all."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    request_headers:
                      description: "Request headers to log too, each as `request.NAME`."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    response_headers:
                      description: "Response headers to log too, each as `response.NAME`."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    labels:
                      description: "Fields with a fixed text, such as `{region: north}`."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    filter:
                      description: "Logs only what meets one of these conditions. Default: everything."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        min_status:
                          description: "Logs responses with this status or a higher one, failed gRPC calls, and all that has a response flag."
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        min_duration:
                          description: Logs what takes at least this long.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        sample:
                          description: Logs this percentage of everything else.
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                    stdout:
                      description: "Whether Envoy writes the log to its standard output. Default: true."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    opentelemetry:
                      description: "The service of a collector that gets the log too, as OTLP over gRPC."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                tracing:
                  description: "Sends a span for each sampled request to an OpenTelemetry collector. Default: false."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    to:
                      description: "The collector's service, which takes OTLP over gRPC."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    sample:
                      description: "The percentage of requests to trace. A request with a `traceparent` follows that. Default: 100."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    service_name:
                      description: "The `service.name` of the spans. Default: the proxy's name."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                tls:
                  description: Settings for the listeners that terminate TLS.
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    min_version:
                      description: "The oldest TLS version: 1.2 or 1.3. Default: 1.2."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    max_version:
                      description: "The newest TLS version. Default: 1.3."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    ciphers:
                      description: "The cipher suites for TLS 1.2, by OpenSSL's names, the preferred one first. Default: ECDHE with AES-GCM or ChaCha20."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    client_cert_optional:
                      description: "Where the Gateway validates clients: whether one may present no certificate. One that it presents must be valid. Default: false."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    client_crl:
                      description: "Where the Gateway validates clients: a PEM file of revocation lists, with one from each CA in their chains."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                rollout:
                  description: "For the whole Gateway: sends a change to some of its Envoys first, and halts it if they do worse than the others."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    stages:
                      description: "The percentages of the Envoys that get a change before all do, such as `[10, 50]`. Default: `[25]`."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    bake:
                      description: "How long each stage is watched. Default: 1m."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
              description: "A file is written as SECRET/KEY, of a Secret of the type steerway/policy, and a service as NAME:PORT. Either may begin with NAMESPACE/."
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
