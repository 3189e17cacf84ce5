provisioned:
  Deployment default/edge-steerway:
    metadata:
      labels:
        steerway/gateway: edge-steerway
        app.kubernetes.io/managed-by: steerway
        gateway.networking.k8s.io/gateway-name: edge
      annotations: {steerway/controller: steerway/gateway}
      ownerReferences: [{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, name: edge, uid: uid-edge, controller: true}]
    spec:
      strategy: {rollingUpdate: {maxUnavailable: 0}}
      selector: {matchLabels: {steerway/gateway: edge-steerway}}
      template:
        metadata:
          labels:
            steerway/gateway: edge-steerway
            app.kubernetes.io/managed-by: steerway
            gateway.networking.k8s.io/gateway-name: edge
          annotations: {steerway/controller: steerway/gateway}
        spec:
          serviceAccountName: edge-steerway
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 80
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
            sysctls: [{name: net.ipv4.ip_unprivileged_port_start, value: "0"}]
          topologySpreadConstraints:
            - maxSkew: 1
              topologyKey: kubernetes.io/hostname
              whenUnsatisfiable: ScheduleAnyway
              labelSelector: {matchLabels: {steerway/gateway: edge-steerway}}
          containers:
            - name: envoy
              image: example.com/steerway:1
              args:
                - agent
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
              env: [{name: TMPDIR, value: /var/lib/steerway}, {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
              ports: [{name: admin, containerPort: 18011, protocol: TCP}]
              securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
              readinessProbe: {httpGet: {path: /ready, port: admin}, periodSeconds: 2, timeoutSeconds: 3}
              livenessProbe: {httpGet: {path: /live, port: admin}, timeoutSeconds: 5}
              lifecycle: {preStop: {sleep: {seconds: 45}}}
              volumeMounts: [{name: state, mountPath: /var/lib/steerway}]
          volumes: [{name: state, emptyDir: {medium: Memory}}]
    apiVersion: apps/v1
  PodDisruptionBudget default/edge-steerway:
    metadata:
      labels:
        steerway/gateway: edge-steerway
        app.kubernetes.io/managed-by: steerway
        gateway.networking.k8s.io/gateway-name: edge
      annotations: {steerway/controller: steerway/gateway}
      ownerReferences: [{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, name: edge, uid: uid-edge, controller: true}]
    spec: {maxUnavailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow, selector: {matchLabels: {steerway/gateway: edge-steerway}}}
    apiVersion: policy/v1
  ServiceAccount default/edge-steerway:
    metadata:
      labels:
        steerway/gateway: edge-steerway
        app.kubernetes.io/managed-by: steerway
        gateway.networking.k8s.io/gateway-name: edge
      annotations: {steerway/controller: steerway/gateway}
      ownerReferences: [{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, name: edge, uid: uid-edge, controller: true}]
    automountServiceAccountToken: false
    apiVersion: v1
  Service default/edge-steerway:
    metadata:
      labels:
        steerway/gateway: edge-steerway
        app.kubernetes.io/managed-by: steerway
        gateway.networking.k8s.io/gateway-name: edge
      annotations: {steerway/controller: steerway/gateway}
      ownerReferences: [{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, name: edge, uid: uid-edge, controller: true}]
    spec:
      type: LoadBalancer
      selector: {steerway/gateway: edge-steerway}
      ports: [{name: tcp-80, protocol: TCP, port: 80, targetPort: 80}]
    apiVersion: v1
status:
  GatewayClass steerway: {supportedFeatures: (47 features 3237e5a0), conditions: {Accepted: True Accepted}}
  Gateway default/edge:
    addresses: []
    conditions:
      Accepted: True ListenersNotValid
      Accepted message: all listeners are served but udp
      Programmed: False AddressNotAssigned
      Programmed message: no load balancer has given the Service default/edge-steerway an address
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
      - name: udp
        supportedKinds: []
        attachedRoutes: 0
        conditions:
          Accepted: False UnsupportedProtocol
          Accepted message: "the protocol UDP is not supported; use HTTP, HTTPS, TLS or TCP"
          Programmed: False Invalid
          Programmed message: "the protocol UDP is not supported; use HTTP, HTTPS, TLS or TCP"
          ResolvedRefs: True ResolvedRefs
--- # step 2
status:
  Gateway default/edge:
    addresses: [{type: Hostname, value: lb.example.com}]
    conditions:
      Accepted: True ListenersNotValid
      Accepted message: all listeners are served but udp
      Programmed: False Pending
      Programmed message: the Deployment default/edge-steerway has no ready Pod
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
      - name: udp
        supportedKinds: []
        attachedRoutes: 0
        conditions:
          Accepted: False UnsupportedProtocol
          Accepted message: "the protocol UDP is not supported; use HTTP, HTTPS, TLS or TCP"
          Programmed: False Invalid
          Programmed message: "the protocol UDP is not supported; use HTTP, HTTPS, TLS or TCP"
          ResolvedRefs: True ResolvedRefs
--- # step 3
status:
  Gateway default/edge:
    addresses: [{type: Hostname, value: lb.example.com}]
    conditions:
      Accepted: True ListenersNotValid
      Accepted message: all listeners are served but udp
      Programmed: True Programmed
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
      - name: udp
        supportedKinds: []
        attachedRoutes: 0
        conditions:
          Accepted: False UnsupportedProtocol
          Accepted message: "the protocol UDP is not supported; use HTTP, HTTPS, TLS or TCP"
          Programmed: False Invalid
          Programmed message: "the protocol UDP is not supported; use HTTP, HTTPS, TLS or TCP"
          ResolvedRefs: True ResolvedRefs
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
      Accepted: True ListenersNotValid (observedGeneration 1 of 2)
      Accepted message: all listeners are served but udp
      Programmed: True Programmed (observedGeneration 1 of 2)
      ResolvedRefs: True ResolvedRefs (observedGeneration 1 of 2)
    listeners:
      - name: http
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
        attachedRoutes: 0
        conditions:
          Accepted: True Accepted (observedGeneration 1 of 2)
          Programmed: True Programmed (observedGeneration 1 of 2)
          ResolvedRefs: True ResolvedRefs (observedGeneration 1 of 2)
      - name: udp
        supportedKinds: []
        attachedRoutes: 0
        conditions:
          Accepted: False UnsupportedProtocol (observedGeneration 1 of 2)
          Accepted message: "the protocol UDP is not supported; use HTTP, HTTPS, TLS or TCP"
          Programmed: False Invalid (observedGeneration 1 of 2)
          Programmed message: "the protocol UDP is not supported; use HTTP, HTTPS, TLS or TCP"
          ResolvedRefs: True ResolvedRefs (observedGeneration 1 of 2)
