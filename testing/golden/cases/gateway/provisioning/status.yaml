provisioned:
  Deployment default/edge-steerway:
    apiVersion: apps/v1
    metadata:
      annotations: {steerway/controller: steerway/gateway}
      labels:
        app.kubernetes.io/managed-by: steerway
        gateway.networking.k8s.io/gateway-name: edge
        steerway/gateway: edge-steerway
      ownerReferences: [{name: edge, apiVersion: gateway.networking.k8s.io/v1, controller: true, kind: Gateway, uid: uid-edge}]
    spec:
      selector: {matchLabels: {steerway/gateway: edge-steerway}}
      strategy: {rollingUpdate: {maxUnavailable: 0}}
      template:
        metadata:
          annotations: {steerway/controller: steerway/gateway}
          labels:
            app.kubernetes.io/managed-by: steerway
            gateway.networking.k8s.io/gateway-name: edge
            steerway/gateway: edge-steerway
        spec:
          automountServiceAccountToken: false
          containers:
            - name: envoy
              args:
                - "--servers=a.example.com:18000,b.example.com:18000"
                - "--listen=unix:/var/lib/steerway/xds.sock"
                - "--admin=0.0.0.0:18011"
                - "--cache-dir=/var/lib/steerway/cache"
                - "--envoy=envoy"
                - "--proxy=default/edge"
                - "--node-id=$(POD_NAME)"
                - "--"
                - "--concurrency"
                - "2"
              command: [steerway-agent]
              env: [{name: TMPDIR, value: /var/lib/steerway}, {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
              image: example.com/steerway:1
              lifecycle: {preStop: {sleep: {seconds: 45}}}
              livenessProbe: {httpGet: {path: /live, port: admin}, timeoutSeconds: 5}
              ports: [{name: admin, containerPort: 18011, protocol: TCP}]
              readinessProbe: {httpGet: {path: /ready, port: admin}, periodSeconds: 2, timeoutSeconds: 3}
              securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, readOnlyRootFilesystem: true}
              volumeMounts: [{name: state, mountPath: /var/lib/steerway}]
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
            sysctls: [{name: net.ipv4.ip_unprivileged_port_start, value: "0"}]
          serviceAccountName: edge-steerway
          terminationGracePeriodSeconds: 80
          topologySpreadConstraints:
            - labelSelector: {matchLabels: {steerway/gateway: edge-steerway}}
              maxSkew: 1
              topologyKey: kubernetes.io/hostname
              whenUnsatisfiable: ScheduleAnyway
          volumes: [{name: state, emptyDir: {medium: Memory}}]
  PodDisruptionBudget default/edge-steerway:
    apiVersion: policy/v1
    metadata:
      annotations: {steerway/controller: steerway/gateway}
      labels:
        app.kubernetes.io/managed-by: steerway
        gateway.networking.k8s.io/gateway-name: edge
        steerway/gateway: edge-steerway
      ownerReferences: [{name: edge, apiVersion: gateway.networking.k8s.io/v1, controller: true, kind: Gateway, uid: uid-edge}]
    spec: {maxUnavailable: 1, selector: {matchLabels: {steerway/gateway: edge-steerway}}, unhealthyPodEvictionPolicy: AlwaysAllow}
  ServiceAccount default/edge-steerway:
    apiVersion: v1
    automountServiceAccountToken: false
    metadata:
      annotations: {steerway/controller: steerway/gateway}
      labels:
        app.kubernetes.io/managed-by: steerway
        gateway.networking.k8s.io/gateway-name: edge
        steerway/gateway: edge-steerway
      ownerReferences: [{name: edge, apiVersion: gateway.networking.k8s.io/v1, controller: true, kind: Gateway, uid: uid-edge}]
  Service default/edge-steerway:
    apiVersion: v1
    metadata:
      annotations: {steerway/controller: steerway/gateway}
      labels:
        app.kubernetes.io/managed-by: steerway
        gateway.networking.k8s.io/gateway-name: edge
        steerway/gateway: edge-steerway
      ownerReferences: [{name: edge, apiVersion: gateway.networking.k8s.io/v1, controller: true, kind: Gateway, uid: uid-edge}]
    spec:
      ports: [{name: udp-53, port: 53, protocol: UDP, targetPort: 53}, {name: tcp-80, port: 80, protocol: TCP, targetPort: 80}]
      selector: {steerway/gateway: edge-steerway}
      type: LoadBalancer
status:
  GatewayClass steerway: {conditions: {Accepted: True Accepted}, supportedFeatures: (48 features a443a96b)}
  Gateway default/edge:
    addresses: []
    conditions:
      Accepted: True Accepted
      Programmed: False AddressNotAssigned
      Programmed message: no load balancer has given the Service default/edge-steerway an address
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: udp
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: UDPRoute}]
--- # step 2
status:
  Gateway default/edge:
    addresses: [{type: Hostname, value: lb.example.com}]
    conditions:
      Accepted: True Accepted
      Programmed: False Pending
      Programmed message: the Deployment default/edge-steerway has no ready Pod
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: udp
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: UDPRoute}]
--- # step 3
status:
  Gateway default/edge:
    addresses: [{type: Hostname, value: lb.example.com}]
    conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: udp
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: UDPRoute}]
--- # step 4
provisioned:
  Deployment default/edge-steerway: (removed)
  PodDisruptionBudget default/edge-steerway: (removed)
  ServiceAccount default/edge-steerway: (removed)
  Service default/edge-steerway: (removed)
status:
  Gateway default/edge:
    addresses: [{type: Hostname, value: lb.example.com}]
    conditions:
      Accepted: True Accepted (observedGeneration 1 of 2)
      Programmed: True Programmed (observedGeneration 1 of 2)
      ResolvedRefs: True ResolvedRefs (observedGeneration 1 of 2)
    listeners:
      - name: http
        attachedRoutes: 0
        conditions:
          Accepted: True Accepted (observedGeneration 1 of 2)
          Programmed: True Programmed (observedGeneration 1 of 2)
          ResolvedRefs: True ResolvedRefs (observedGeneration 1 of 2)
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: udp
        attachedRoutes: 0
        conditions:
          Accepted: True Accepted (observedGeneration 1 of 2)
          Programmed: True Programmed (observedGeneration 1 of 2)
          ResolvedRefs: True ResolvedRefs (observedGeneration 1 of 2)
        supportedKinds: [{group: gateway.networking.k8s.io, kind: UDPRoute}]
