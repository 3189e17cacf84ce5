kubernetes:
  no-ingress: true
  gateway-image: "example.com/steerway:1"
  gateway-servers: ["a.example.com:18000"]
  gateway-overlay: {deployment: {spec: {replicas: 2}}, service: {spec: {externalTrafficPolicy: Local}}}
