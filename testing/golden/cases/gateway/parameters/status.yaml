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
      replicas: 5
      selector: {matchLabels: {steerway/gateway: edge-steerway}}
      strategy: {rollingUpdate: {maxUnavailable: 0}}
      template:
        metadata:
          annotations: {steerway/controller: steerway/gateway}
          labels:
            app.kubernetes.io/managed-by: steerway
            gateway.networking.k8s.io/gateway-name: edge
            steerway/gateway: edge-steerway
            team: shop
        spec:
          automountServiceAccountToken: false
          containers:
            - name: envoy
              args:
                - "--servers=a.example.com:18000"
                - "--listen=unix:/var/lib/steerway/xds.sock"
                - "--admin=0.0.0.0:18011"
                - "--cache-dir=/var/lib/steerway/cache"
                - "--envoy=envoy"
                - "--proxy=default/edge"
                - "--node-id=$(POD_NAME)"
                - "--"
                - "--concurrency"
                - "8"
              command: [steerway-agent]
              env:
                - {name: TMPDIR, value: /var/lib/steerway}
                - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
                - {name: EXTRA, value: "1"}
              image: example.com/steerway:2
              lifecycle: {preStop: {sleep: {seconds: 45}}}
              livenessProbe: {httpGet: {path: /live, port: admin}, timeoutSeconds: 5}
              ports: [{name: admin, containerPort: 18011, protocol: TCP}]
              readinessProbe: {httpGet: {path: /ready, port: admin}, periodSeconds: 2, timeoutSeconds: 3}
              resources: {requests: {cpu: 2, memory: 1Gi}}
              securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, readOnlyRootFilesystem: true}
              volumeMounts: [{name: state, mountPath: /var/lib/steerway}]
            - {name: sidecar, image: example.com/sidecar:1}
          enableServiceLinks: false
          nodeSelector: {pool: edge}
          priorityClassName: edge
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
      annotations: {example.com/internal: "true", steerway/controller: steerway/gateway}
      labels:
        app.kubernetes.io/managed-by: steerway
        gateway.networking.k8s.io/gateway-name: edge
        steerway/gateway: edge-steerway
      ownerReferences: [{name: edge, apiVersion: gateway.networking.k8s.io/v1, controller: true, kind: Gateway, uid: uid-edge}]
    spec:
      externalTrafficPolicy: Local
      loadBalancerSourceRanges: [10.1.0.0/16]
      ports: [{name: tcp-80, port: 80, protocol: TCP, targetPort: 80}]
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
