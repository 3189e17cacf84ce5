provisioned:
  Deployment default/steerway-edge-example-com-9ead0160:
    metadata:
      labels:
        team: shop
        steerway/gateway: steerway-edge-example-com-9ead0160
        app.kubernetes.io/managed-by: steerway
        gateway.networking.k8s.io/gateway-name: edge.example.com
      annotations: {example.com/note: a, steerway/controller: steerway/gateway}
      ownerReferences:
        - apiVersion: gateway.networking.k8s.io/v1
          kind: Gateway
          name: edge.example.com
          uid: uid-edge.example.com
          controller: true
    spec:
      selector: {matchLabels: {steerway/gateway: steerway-edge-example-com-9ead0160}}
      template:
        metadata:
          labels:
            team: shop
            steerway/gateway: steerway-edge-example-com-9ead0160
            app.kubernetes.io/managed-by: steerway
            gateway.networking.k8s.io/gateway-name: edge.example.com
          annotations: {example.com/note: a, steerway/controller: steerway/gateway}
        spec:
          serviceAccountName: steerway-edge-example-com-9ead0160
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
              labelSelector: {matchLabels: {steerway/gateway: steerway-edge-example-com-9ead0160}}
          containers:
            - name: envoy
              image: example.com/steerway:1
              args:
                - agent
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
              env: [{name: TMPDIR, value: /var/lib/steerway}, {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
              ports: [{name: admin, containerPort: 18011, protocol: TCP}]
              securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
              readinessProbe: {httpGet: {path: /ready, port: admin}, periodSeconds: 2, timeoutSeconds: 3}
              livenessProbe: {httpGet: {path: /live, port: admin}, timeoutSeconds: 5}
              lifecycle: {preStop: {sleep: {seconds: 45}}}
              volumeMounts:
                - {name: state, mountPath: /var/lib/steerway}
                - {name: tls, mountPath: /etc/steerway/tls, readOnly: true}
              resources: {limits: {memory: 1Gi}}
          volumes:
            - {name: state, emptyDir: {medium: Memory}}
            - {name: tls, secret: {secretName: steerway-edge-example-com-9ead0160, defaultMode: 292}}
      replicas: 3
    apiVersion: apps/v1
  PodDisruptionBudget default/steerway-edge-example-com-9ead0160:
    metadata:
      labels:
        team: shop
        steerway/gateway: steerway-edge-example-com-9ead0160
        app.kubernetes.io/managed-by: steerway
        gateway.networking.k8s.io/gateway-name: edge.example.com
      annotations: {example.com/note: a, steerway/controller: steerway/gateway}
      ownerReferences:
        - apiVersion: gateway.networking.k8s.io/v1
          kind: Gateway
          name: edge.example.com
          uid: uid-edge.example.com
          controller: true
    spec:
      maxUnavailable: 1
      unhealthyPodEvictionPolicy: AlwaysAllow
      selector: {matchLabels: {steerway/gateway: steerway-edge-example-com-9ead0160}}
    apiVersion: policy/v1
  Secret default/steerway-edge-example-com-9ead0160:
    metadata:
      labels:
        team: shop
        steerway/gateway: steerway-edge-example-com-9ead0160
        app.kubernetes.io/managed-by: steerway
        gateway.networking.k8s.io/gateway-name: edge.example.com
      annotations: {example.com/note: a, steerway/controller: steerway/gateway}
      ownerReferences:
        - apiVersion: gateway.networking.k8s.io/v1
          kind: Gateway
          name: edge.example.com
          uid: uid-edge.example.com
          controller: true
    data: {ca.crt: (PEM CERTIFICATE 8b0f651f), tls.crt: (issued), tls.key: (issued)}
    apiVersion: v1
  ServiceAccount default/steerway-edge-example-com-9ead0160:
    metadata:
      labels:
        team: shop
        steerway/gateway: steerway-edge-example-com-9ead0160
        app.kubernetes.io/managed-by: steerway
        gateway.networking.k8s.io/gateway-name: edge.example.com
      annotations: {example.com/note: a, steerway/controller: steerway/gateway}
      ownerReferences:
        - apiVersion: gateway.networking.k8s.io/v1
          kind: Gateway
          name: edge.example.com
          uid: uid-edge.example.com
          controller: true
    automountServiceAccountToken: false
    apiVersion: v1
  Service default/steerway-edge-example-com-9ead0160:
    metadata:
      labels:
        team: shop
        steerway/gateway: steerway-edge-example-com-9ead0160
        app.kubernetes.io/managed-by: steerway
        gateway.networking.k8s.io/gateway-name: edge.example.com
      annotations: {example.com/note: a, steerway/controller: steerway/gateway}
      ownerReferences:
        - apiVersion: gateway.networking.k8s.io/v1
          kind: Gateway
          name: edge.example.com
          uid: uid-edge.example.com
          controller: true
    spec:
      type: LoadBalancer
      selector: {steerway/gateway: steerway-edge-example-com-9ead0160}
      ports:
        - {name: tcp-80, protocol: TCP, port: 80, targetPort: 80}
        - {name: tcp-5432, protocol: TCP, port: 5432, targetPort: 5432}
      loadBalancerIP: 192.0.2.1
      externalTrafficPolicy: Local
    apiVersion: v1
status:
  GatewayClass steerway: {supportedFeatures: (47 features 3237e5a0), conditions: {Accepted: True Accepted}}
  Gateway default/edge.example.com:
    addresses: []
    conditions:
      Accepted: True Accepted
      Programmed: False AddressNotUsable
      Programmed message: the load balancer has not given the Service default/steerway-edge-example-com-9ead0160 the address 192.0.2.1
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
      - name: tcp
        supportedKinds: [{group: gateway.networking.k8s.io, kind: TCPRoute}]
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
