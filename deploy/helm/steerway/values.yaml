# The image that the Containerfile builds. It holds both steerway and Envoy.
image:
  repository: steerway
  # An empty tag means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

clusterDomain: cluster.local
# Also listen on IPv6.
ipv6: false

# Added to every Pod's security context. Pods run as the image's user, or as the one that OpenShift assigns.
podSecurityContext: {}

# The namespaces to watch, with a Role in each. An empty list means the whole cluster.
namespaces: []

# Steerway's file format: settings for Services, and anything else that files can define.
config: {}

# Namespaces that get a copy of the ConfigMap with the bootstrap for gRPC clients.
bootstrapNamespaces: []

server:
  replicas: 2
  # A Secret whose key `token` opens the admin API and the page to callers in the cluster. Without one,
  # they are reached by `kubectl port-forward`.
  adminTokenSecret: ""
  extraArgs: []
  extraEnv: []
  resources:
    requests: {cpu: 100m, memory: 128Mi}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

# Who may connect to the servers. Each list has the peers of a NetworkPolicy; an empty one admits anyone.
networkPolicy:
  enabled: true
  # Port 18000, which needs a client certificate. The servers themselves are always admitted.
  xdsFrom: []
  # Port 18002, which shows every service's routes and endpoints.
  grpcFrom: []
  # Port 18003, which the members of the mesh reach with their tokens.
  meshFrom: []
  # Port 18001: metrics, and the API for those with the token. The kubelet's probes need no entry.
  adminFrom:
    - podSelector: {}
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}

# How Prometheus finds the servers, and the Envoys of the ingress proxy and of each Gateway.
metrics:
  # `annotations` puts prometheus.io annotations on the Pods. `podMonitor` creates PodMonitors instead, which
  # need the Prometheus operator and also cover the agents' own metrics. `none` does neither.
  discovery: annotations
  podMonitor:
    # The labels by which your Prometheus selects PodMonitors.
    labels: {}
    # Such as 30s. An empty interval means that of your Prometheus.
    interval: ""

ingress:
  enabled: true
  className: steerway
  # Whether the chart creates that IngressClass. Turn this off while another controller's installation owns it.
  createClass: true
  isDefaultClass: false
  # Further classes to serve. The chart does not create them.
  extraClasses: []
  # Also serve the Ingresses and HTTPProxies that name no class, as Contour does.
  withoutClass: false
  # Turn this off while another controller serves the same objects, so that their status stays that controller's.
  writeStatus: true
  # Let any namespace add paths to any host.
  sharedHosts: false
  # Allow ExternalName Services as backends, by which a tenant can publish any host that the Envoys reach.
  externalNames: false
  # Whose behaviour an Ingress gets where it has no annotation: `steerway` or `nginx`. An empty value means
  # `nginx` if that is one of the classes.
  defaults: ""
  # The ConfigMap of ingress-nginx's controller, as NAMESPACE/NAME, or as NAME in the release's namespace.
  nginxConfigMap: ""
  # Contour's HTTPProxy. Its CRDs are not part of this chart, and may be installed before or after it.
  httpProxy:
    enabled: true
    # The only namespaces that may have root HTTPProxies. An empty list means all.
    rootNamespaces: []
  # The content of Contour's configuration file.
  contourConfig: {}
  # Instead of that, a ConfigMap in the release's namespace with the key contour.yaml. The servers read it as they start.
  contourConfigMap: ""
  replicas: 2
  # Envoy's worker threads.
  concurrency: 2
  # How long a terminating Pod keeps serving, until the load balancer no longer sends to it.
  preStopSeconds: 45
  # How long the Pod then drains its connections.
  drainSeconds: 20
  # Whether the load balancer starts each connection with a PROXY header. Turn that on in `service.annotations` too.
  proxyProtocol: false
  # The addresses and CIDRs of the HTTP proxies in front of the Envoys, whose X-Forwarded-* headers are believed.
  trustedProxies: []
  # Sends each change to some of the Envoys first, and halts it if they do worse: for example, {stages: [25], bake: 1m}.
  rollout: {}
  # Extra flags and environment variables for the agent.
  extraArgs: []
  extraEnv: []
  service:
    type: LoadBalancer
    annotations: {}
    externalTrafficPolicy: Local
    # Fixed ports on the nodes, such as {http: 30080, https: 30443}. Kubernetes chooses those that are left out.
    nodePorts: {}
  resources:
    requests: {cpu: 100m, memory: 128Mi}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

# Gateway API. Its CRDs are not part of this chart, and may be installed before or after it.
gateway:
  enabled: true
  # The chart creates this GatewayClass if the CRDs are installed. An empty name creates none.
  className: steerway
  # Each installation in a cluster needs its own controller name.
  controllerName: steerway/gateway
  # The keys below apply to each Gateway's Envoys. With 0 replicas, you or an autoscaler set the number.
  replicas: 2
  concurrency: 2
  preStopSeconds: 45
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

# The service mesh. Pods join by the label steerway/inject on themselves or their namespace.
mesh:
  enabled: false
  trustDomain: cluster.local
  # `strict` or `permissive`, for the Services whose ServicePolicy does not say.
  mutualTls: strict
  # A Secret with the tls.crt and tls.key that sign the members' certificates, and the roots in ca.crt. Without one,
  # the chart creates a root, and keeps it on upgrades and after an uninstall.
  caSecret: ""
  certificateLifetime: 24h
  # The webhook never sees the Pods of these namespaces, nor those of kube-system, kube-public and kube-node-lease.
  excludedNamespaces: []
  sidecar:
    # Envoy's worker threads.
    concurrency: 2
    # Extra flags and environment variables for the agent.
    extraArgs: []
    extraEnv: []
    resources:
      requests: {cpu: 20m, memory: 80Mi}

# The webhook that adds the sidecars. It runs only with the mesh.
injector:
  replicas: 2
  # A Secret with a certificate for RELEASE-injector.NAMESPACE.svc, and its CA in ca.crt. Without one, the chart creates it.
  tlsSecret: ""
  # Where Helm cannot read that Secret, as in Argo CD, give its CA here in PEM, or an annotation such as
  # cert-manager.io/inject-ca-from.
  caBundle: ""
  webhookAnnotations: {}
  resources:
    requests: {cpu: 10m, memory: 32Mi}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

# Mutual TLS between the proxies and the servers. Without Secrets of your own, the chart creates a CA and
# two certificates, and keeps them on upgrades. Each Secret has ca.crt, tls.crt and tls.key.
tls:
  serverSecret: ""
  proxySecret: ""
  # A SAN of the proxies' certificate. The default is RELEASE-ingress.NAMESPACE.
  proxyIdentity: ""
  # The tls.crt and tls.key of a CA that the servers trust, which signs each Gateway's certificate.
  issuerSecret: ""
  days: 3650

# Run only the proxies and the injector here, against replicas elsewhere. This needs tls.proxySecret.
externalServers:
  hosts: []
  port: 18000
  # The port of their --mesh-listen.
  meshPort: 18003
  # A SAN that all the servers' certificates share. If it is empty, each is verified against its own host.
  tlsServerName: ""
