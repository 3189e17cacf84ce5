# Rules change no listener, so no connection is drained.
apiVersion: policy.steerway/v1alpha1
kind: ServicePolicy
metadata: {name: cart}
spec:
  targetRefs: [{kind: Service, name: cart}]
  authorization:
    allow: [{namespaces: [default], methods: [GET]}]
    deny: [{paths: [/admin/*]}]
