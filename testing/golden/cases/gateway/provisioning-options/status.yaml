provisioned:
  Deployment default/steerway-edge-example-com-9ead0160:
    apiVersion: apps/v1
    metadata:
      annotations: {example.com/note: a, steerway/controller: steerway/gateway}
      labels:
        app.kubernetes.io/managed-by: steerway
        gateway.networking.k8s.io/gateway-name: edge.example.com
        steerway/gateway: steerway-edge-example-com-9ead0160
        team: shop
      ownerReferences:
        - name: edge.example.com
          apiVersion: gateway.networking.k8s.io/v1
          controller: true
          kind: Gateway
          uid: uid-edge.example.com
    spec:
      replicas: 3
      selector: {matchLabels: {steerway/gateway: steerway-edge-example-com-9ead0160}}
      template:
        metadata:
          annotations: {example.com/note: a, steerway/controller: steerway/gateway}
          labels:
            app.kubernetes.io/managed-by: steerway
            gateway.networking.k8s.io/gateway-name: edge.example.com
            steerway/gateway: steerway-edge-example-com-9ead0160
            team: shop
        spec:
          automountServiceAccountToken: false
          containers:
            - name: envoy
              args:
                - "--servers=steerway.example.com:18000"
                - "--listen=unix:/var/lib/steerway/xds.sock"
                - "--admin=[::]:18011"
                - "--cache-dir=/var/lib/steerway/cache"
                - "--envoy=envoy"
                - "--proxy=default/edge.example.com"
                - "--node-id=$(POD_NAME)"
                - "--tls-ca=/etc/steerway/tls/ca.crt"
                - "--tls-cert=/etc/steerway/tls/tls.crt"
                - "--tls-key=/etc/steerway/tls/tls.key"
                - "--"
                - "--concurrency"
                - "4"
              command: [steerway-agent]
              env: [{name: TMPDIR, value: /var/lib/steerway}, {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
              image: example.com/steerway:1
              lifecycle: {preStop: {sleep: {seconds: 45}}}
              livenessProbe: {httpGet: {path: /live, port: admin}, timeoutSeconds: 5}
              ports: [{name: admin, containerPort: 18011, protocol: TCP}]
              readinessProbe: {httpGet: {path: /ready, port: admin}, periodSeconds: 2, timeoutSeconds: 3}
              resources: {limits: {memory: 1Gi}}
              securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, readOnlyRootFilesystem: true}
              volumeMounts:
                - {name: state, mountPath: /var/lib/steerway}
                - {name: tls, mountPath: /etc/steerway/tls, readOnly: true}
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
            sysctls: [{name: net.ipv4.ip_unprivileged_port_start, value: "0"}]
          serviceAccountName: steerway-edge-example-com-9ead0160
          terminationGracePeriodSeconds: 80
          topologySpreadConstraints:
            - labelSelector: {matchLabels: {steerway/gateway: steerway-edge-example-com-9ead0160}}
              maxSkew: 1
              topologyKey: kubernetes.io/hostname
              whenUnsatisfiable: ScheduleAnyway
          volumes:
            - {name: state, emptyDir: {medium: Memory}}
            - {name: tls, secret: {defaultMode: 292, secretName: steerway-edge-example-com-9ead0160}}
  PodDisruptionBudget default/steerway-edge-example-com-9ead0160:
    apiVersion: policy/v1
    metadata:
      annotations: {example.com/note: a, steerway/controller: steerway/gateway}
      labels:
        app.kubernetes.io/managed-by: steerway
        gateway.networking.k8s.io/gateway-name: edge.example.com
        steerway/gateway: steerway-edge-example-com-9ead0160
        team: shop
      ownerReferences:
        - name: edge.example.com
          apiVersion: gateway.networking.k8s.io/v1
          controller: true
          kind: Gateway
          uid: uid-edge.example.com
    spec:
      maxUnavailable: 1
      selector: {matchLabels: {steerway/gateway: steerway-edge-example-com-9ead0160}}
      unhealthyPodEvictionPolicy: AlwaysAllow
  Secret default/steerway-edge-example-com-9ead0160:
    apiVersion: v1
    data: {ca.crt: (PEM CERTIFICATE 8b0f651f), tls.crt: (issued), tls.key: (issued)}
    metadata:
      annotations: {example.com/note: a, steerway/controller: steerway/gateway}
      labels:
        app.kubernetes.io/managed-by: steerway
        gateway.networking.k8s.io/gateway-name: edge.example.com
        steerway/gateway: steerway-edge-example-com-9ead0160
        team: shop
      ownerReferences:
        - name: edge.example.com
          apiVersion: gateway.networking.k8s.io/v1
          controller: true
          kind: Gateway
          uid: uid-edge.example.com
  ServiceAccount default/steerway-edge-example-com-9ead0160:
    apiVersion: v1
    automountServiceAccountToken: false
    metadata:
      annotations: {example.com/note: a, steerway/controller: steerway/gateway}
      labels:
        app.kubernetes.io/managed-by: steerway
        gateway.networking.k8s.io/gateway-name: edge.example.com
        steerway/gateway: steerway-edge-example-com-9ead0160
        team: shop
      ownerReferences:
        - name: edge.example.com
          apiVersion: gateway.networking.k8s.io/v1
          controller: true
          kind: Gateway
          uid: uid-edge.example.com
  Service default/steerway-edge-example-com-9ead0160:
    apiVersion: v1
    metadata:
      annotations: {example.com/note: a, steerway/controller: steerway/gateway}
      labels:
        app.kubernetes.io/managed-by: steerway
        gateway.networking.k8s.io/gateway-name: edge.example.com
        steerway/gateway: steerway-edge-example-com-9ead0160
        team: shop
      ownerReferences:
        - name: edge.example.com
          apiVersion: gateway.networking.k8s.io/v1
          controller: true
          kind: Gateway
          uid: uid-edge.example.com
    spec:
      externalTrafficPolicy: Local
      loadBalancerIP: 192.0.2.1
      ports:
        - {name: tcp-80, port: 80, protocol: TCP, targetPort: 80}
        - {name: tcp-5432, port: 5432, protocol: TCP, targetPort: 5432}
      selector: {steerway/gateway: steerway-edge-example-com-9ead0160}
      type: LoadBalancer
status:
  GatewayClass steerway: {conditions: {Accepted: True Accepted}, supportedFeatures: (48 features a443a96b)}
  Gateway default/edge.example.com:
    addresses: []
    conditions:
      Accepted: True Accepted
      Programmed: False AddressNotUsable
      Programmed message: the load balancer has not given the Service default/steerway-edge-example-com-9ead0160 the address 192.0.2.1
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
      - name: tcp
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: TCPRoute}]
