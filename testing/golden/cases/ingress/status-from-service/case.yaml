kubernetes: {ingress-service: steerway/envoy, ingress-bind: [0.0.0.0, "::"]}
