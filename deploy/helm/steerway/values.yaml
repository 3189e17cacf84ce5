# The image that the Containerfile builds. It holds both steerway and Envoy.
image:
  repository: steerway
  # Empty for the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

clusterDomain: cluster.local
# Also listen on IPv6.
ipv6: false

# Read only these namespaces, with a Role in each. Empty for the whole cluster.
namespaces: []

# Steerway's file format: callers' settings for Services, and anything else that files can define.
config: {}

# Namespaces that get a copy of the ConfigMap with the bootstrap for gRPC clients.
bootstrapNamespaces: []

server:
  replicas: 2
  extraArgs: []
  extraEnv: []
  resources:
    requests: {cpu: 100m, memory: 128Mi}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

ingress:
  enabled: true
  className: steerway
  isDefaultClass: false
  replicas: 2
  # Envoy's worker threads.
  concurrency: 2
  # How long connections have to end when a Pod stops.
  drainSeconds: 20
  # For the agent.
  extraArgs: []
  extraEnv: []
  service:
    type: LoadBalancer
    annotations: {}
    externalTrafficPolicy: Local
  resources:
    requests: {cpu: 100m, memory: 128Mi}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

# Gateway API. Its CRDs are not part of this chart, and may be installed before or after it.
gateway:
  enabled: true
  # The chart makes this GatewayClass if the CRDs are there. Empty for none.
  className: steerway
  # Give each installation in a cluster its own.
  controllerName: steerway/gateway
  # The rest is for each Gateway's Envoys. With 0 replicas, the number is left to you or an autoscaler.
  replicas: 2
  concurrency: 2
  extraEnv: []
  service:
    type: LoadBalancer
    annotations: {}
    externalTrafficPolicy: Local
  resources:
    requests: {cpu: 100m, memory: 128Mi}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

# Mutual TLS between the proxies and the servers. Without Secrets of your own, the chart makes a CA and
# two certificates, and keeps them on upgrades. Each Secret has ca.crt, tls.crt and tls.key.
tls:
  serverSecret: ""
  proxySecret: ""
  # A SAN of the proxies' certificate. Empty for RELEASE-ingress.NAMESPACE.
  proxyIdentity: ""
  # The tls.crt and tls.key of a CA that the servers trust, which signs each Gateway's certificate.
  issuerSecret: ""
  days: 3650

# Run only the proxies here, against replicas elsewhere. This needs tls.proxySecret.
externalServers:
  hosts: []
  port: 18000
  # The name that all their certificates share. Empty to verify each against its own host.
  tlsServerName: ""
