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

# Mutual TLS between the proxies and the servers. Without Secrets of your own, the chart makes a CA and
# two certificates, and keeps them on upgrades. Each Secret has ca.crt, tls.crt and tls.key.
tls:
  serverSecret: ""
  proxySecret: ""
  # A SAN of the proxies' certificate. Empty for RELEASE-ingress.NAMESPACE.
  proxyIdentity: ""
  days: 3650

# Run only the proxies here, against replicas elsewhere. This needs tls.proxySecret.
externalServers:
  hosts: []
  port: 18000
  # The name that all their certificates share. Empty to verify each against its own host.
  tlsServerName: ""
