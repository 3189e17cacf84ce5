# Generated from Steerway's own types. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: servicepolicies.policy.steerway, labels: {gateway.networking.k8s.io/policy: Direct}}
spec:
  group: policy.steerway
  scope: Namespaced
  names: {kind: ServicePolicy, plural: servicepolicies, categories: [steerway]}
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
          description: "How the backends of a Service, or of one of its ports, are chosen and reached."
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
                      group: {type: string, enum: [""]}
                      kind: {type: string, enum: [Service]}
                      name: {type: string, minLength: 1, maxLength: 253}
                      sectionName: {type: string, minLength: 1, maxLength: 253}
                balancer:
                  description: "The load balancing policy. Default: least_request in Envoy, round_robin in gRPC."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                hash_header:
                  description: "The header that `ring_hash` hashes."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                hash_cookie:
                  description: "The cookie that `ring_hash` hashes."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                hash_client_ip:
                  description: "`true` makes `ring_hash` hash the client's address."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                slow_start:
                  description: "The time over which Envoy raises a new backend's weight from a tenth to all of it."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                proxy_protocol:
                  description: Starts each connection to a backend with a PROXY header of this version.
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                prefer_zone:
                  description: "`true` makes callers use the backends of their own zone, and spill over to others as those fail."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                authorization:
                  description: "Who may call the service. Its sidecars and its xDS-enabled gRPC servers enforce this, with 403 or PERMISSION_DENIED."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    allow:
                      description: "Only calls that match one of these rules are allowed. Default: all calls that `deny` does not match."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                    deny:
                      description: "Calls that match one of these rules are denied, whatever `allow` says."
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                mutual_tls:
                  description: "In the mesh, `permissive` lets the service's sidecars take plain text too. Default: strict, or `serve --mesh-mutual-tls`."
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
              description: "A file is written as SECRET/KEY, of a Secret of the type steerway/policy, and a service as NAME:PORT. Either may begin with NAMESPACE/."
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
