kubernetes:
  no-ingress: true
  gateway-bind: ["::"]
  gateway-image: example.com/steerway:1
  gateway-servers: ["steerway.example.com:18000"]
  gateway-issuer: issuer
  gateway-overlay:
    deployment: {spec: {replicas: 3, strategy: null}}
    container: {args: [--concurrency, "4"], resources: {limits: {memory: 1Gi}}}
    service: {spec: {externalTrafficPolicy: Local}}
