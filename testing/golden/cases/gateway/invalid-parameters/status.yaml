status:
  GatewayClass missing:
    conditions:
      Accepted: False InvalidParameters
      Accepted message: "the ConfigMap steerway/missing cannot be used: it does not exist; create it in a namespace that Steerway reads, or remove parametersRef"
    supportedFeatures: (48 features a443a96b)
  GatewayClass steerway: {conditions: {Accepted: True Accepted}, supportedFeatures: (48 features a443a96b)}
  Gateway default/alias:
    addresses: []
    conditions:
      Accepted: False InvalidParameters
      Accepted message: "the ConfigMap default/alias cannot be used: its key service cannot be read: budget breached: Aliases { aliases: 1 } at line 1, column 25; write one YAML document, without aliases"
      Programmed: False Invalid
      Programmed message: "the ConfigMap default/alias cannot be used: its key service cannot be read: budget breached: Aliases { aliases: 1 } at line 1, column 25; write one YAML document, without aliases"
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  Gateway default/env:
    addresses: []
    conditions:
      Accepted: False InvalidParameters
      Accepted message: "the ConfigMap default/env cannot be used: a Gateway may not set deployment.spec.template.spec.containers[envoy].env; remove it, or move it to the parameters of the GatewayClass. Allowed beside it: name, resources"
      Programmed: False Invalid
      Programmed message: "the ConfigMap default/env cannot be used: a Gateway may not set deployment.spec.template.spec.containers[envoy].env; remove it, or move it to the parameters of the GatewayClass. Allowed beside it: name, resources"
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  Gateway default/external-ips:
    addresses: []
    conditions:
      Accepted: False InvalidParameters
      Accepted message: "the ConfigMap default/external-ips cannot be used: a Gateway may not set service.spec.externalIPs; remove it, or move it to the parameters of the GatewayClass. Allowed beside it: type, externalTrafficPolicy, internalTrafficPolicy, loadBalancerClass, loadBalancerSourceRanges, allocateLoadBalancerNodePorts, ipFamilyPolicy, ipFamilies, sessionAffinity, sessionAffinityConfig, trafficDistribution"
      Programmed: False Invalid
      Programmed message: "the ConfigMap default/external-ips cannot be used: a Gateway may not set service.spec.externalIPs; remove it, or move it to the parameters of the GatewayClass. Allowed beside it: type, externalTrafficPolicy, internalTrafficPolicy, loadBalancerClass, loadBalancerSourceRanges, allocateLoadBalancerNodePorts, ipFamilyPolicy, ipFamilies, sessionAffinity, sessionAffinityConfig, trafficDistribution"
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  Gateway default/external-name:
    addresses: []
    conditions:
      Accepted: False InvalidParameters
      Accepted message: "the ConfigMap default/external-name cannot be used: service.spec.type is not valid; write one of LoadBalancer, NodePort, ClusterIP"
      Programmed: False Invalid
      Programmed message: "the ConfigMap default/external-name cannot be used: service.spec.type is not valid; write one of LoadBalancer, NodePort, ClusterIP"
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  Gateway default/host-network:
    addresses: []
    conditions:
      Accepted: False InvalidParameters
      Accepted message: "the ConfigMap default/host-network cannot be used: a Gateway may not set deployment.spec.template.spec.hostNetwork; remove it, or move it to the parameters of the GatewayClass. Allowed beside it: nodeSelector, affinity, tolerations, topologySpreadConstraints, containers"
      Programmed: False Invalid
      Programmed message: "the ConfigMap default/host-network cannot be used: a Gateway may not set deployment.spec.template.spec.hostNetwork; remove it, or move it to the parameters of the GatewayClass. Allowed beside it: nodeSelector, affinity, tolerations, topologySpreadConstraints, containers"
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  Gateway default/image:
    addresses: []
    conditions:
      Accepted: False InvalidParameters
      Accepted message: "the ConfigMap default/image cannot be used: a Gateway may not set deployment.spec.template.spec.containers[envoy].image; remove it, or move it to the parameters of the GatewayClass. Allowed beside it: name, resources"
      Programmed: False Invalid
      Programmed message: "the ConfigMap default/image cannot be used: a Gateway may not set deployment.spec.template.spec.containers[envoy].image; remove it, or move it to the parameters of the GatewayClass. Allowed beside it: name, resources"
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  Gateway default/no-containers:
    addresses: []
    conditions:
      Accepted: False InvalidParameters
      Accepted message: "the ConfigMap default/no-containers cannot be used: deployment.spec.template.spec.containers is not valid; write a list of containers"
      Programmed: False Invalid
      Programmed message: "the ConfigMap default/no-containers cannot be used: deployment.spec.template.spec.containers is not valid; write a list of containers"
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  Gateway default/no-pod:
    addresses: []
    conditions:
      Accepted: False InvalidParameters
      Accepted message: "the ConfigMap default/no-pod cannot be used: deployment.spec.template.spec is not valid; write a map"
      Programmed: False Invalid
      Programmed message: "the ConfigMap default/no-pod cannot be used: deployment.spec.template.spec is not valid; write a map"
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  Gateway default/no-security-context:
    addresses: []
    conditions:
      Accepted: False InvalidParameters
      Accepted message: "the ConfigMap default/no-security-context cannot be used: a Gateway may not set deployment.spec.template.spec.securityContext; remove it, or move it to the parameters of the GatewayClass. Allowed beside it: nodeSelector, affinity, tolerations, topologySpreadConstraints, containers"
      Programmed: False Invalid
      Programmed message: "the ConfigMap default/no-security-context cannot be used: a Gateway may not set deployment.spec.template.spec.securityContext; remove it, or move it to the parameters of the GatewayClass. Allowed beside it: nodeSelector, affinity, tolerations, topologySpreadConstraints, containers"
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  Gateway default/not-a-map:
    addresses: []
    conditions:
      Accepted: False InvalidParameters
      Accepted message: "the ConfigMap default/not-a-map cannot be used: its key service is not a map; write fields of the object, under `metadata` and `spec`"
      Programmed: False Invalid
      Programmed message: "the ConfigMap default/not-a-map cannot be used: its key service is not a map; write fields of the object, under `metadata` and `spec`"
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  Gateway default/not-yaml:
    addresses: []
    conditions:
      Accepted: False InvalidParameters
      Accepted message: "the ConfigMap default/not-yaml cannot be used: its key service cannot be read: unclosed bracket '{' at line 1, column 7; write one YAML document, without aliases"
      Programmed: False Invalid
      Programmed message: "the ConfigMap default/not-yaml cannot be used: its key service cannot be read: unclosed bracket '{' at line 1, column 7; write one YAML document, without aliases"
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  Gateway default/of-invalid-class:
    addresses: []
    conditions:
      Accepted: False InvalidParameters
      Accepted message: "the parameters of the GatewayClass missing are not valid; its status says why"
      Programmed: False Invalid
      Programmed message: "the parameters of the GatewayClass missing are not valid; its status says why"
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  Gateway default/owner:
    addresses: []
    conditions:
      Accepted: False InvalidParameters
      Accepted message: "the ConfigMap default/owner cannot be used: a Gateway may not set deployment.metadata.ownerReferences; remove it, or move it to the parameters of the GatewayClass. Allowed beside it: labels, annotations"
      Programmed: False Invalid
      Programmed message: "the ConfigMap default/owner cannot be used: a Gateway may not set deployment.metadata.ownerReferences; remove it, or move it to the parameters of the GatewayClass. Allowed beside it: labels, annotations"
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  Gateway default/selector:
    addresses: []
    conditions:
      Accepted: False InvalidParameters
      Accepted message: "the ConfigMap default/selector cannot be used: a Gateway may not set service.spec.selector; remove it, or move it to the parameters of the GatewayClass. Allowed beside it: type, externalTrafficPolicy, internalTrafficPolicy, loadBalancerClass, loadBalancerSourceRanges, allocateLoadBalancerNodePorts, ipFamilyPolicy, ipFamilies, sessionAffinity, sessionAffinityConfig, trafficDistribution"
      Programmed: False Invalid
      Programmed message: "the ConfigMap default/selector cannot be used: a Gateway may not set service.spec.selector; remove it, or move it to the parameters of the GatewayClass. Allowed beside it: type, externalTrafficPolicy, internalTrafficPolicy, loadBalancerClass, loadBalancerSourceRanges, allocateLoadBalancerNodePorts, ipFamilyPolicy, ipFamilies, sessionAffinity, sessionAffinityConfig, trafficDistribution"
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  Gateway default/sidecar:
    addresses: []
    conditions:
      Accepted: False InvalidParameters
      Accepted message: "the ConfigMap default/sidecar cannot be used: a Gateway may not add to deployment.spec.template.spec.containers; write `name: envoy`"
      Programmed: False Invalid
      Programmed message: "the ConfigMap default/sidecar cannot be used: a Gateway may not add to deployment.spec.template.spec.containers; write `name: envoy`"
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  Gateway default/unknown-key:
    addresses: []
    conditions:
      Accepted: False InvalidParameters
      Accepted message: "the ConfigMap default/unknown-key cannot be used: its key deployments is not known; use only deployment and service"
      Programmed: False Invalid
      Programmed message: "the ConfigMap default/unknown-key cannot be used: its key deployments is not known; use only deployment and service"
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  Gateway default/wrong-kind:
    addresses: []
    conditions:
      Accepted: False InvalidParameters
      Accepted message: "parametersRef cannot be a Parameters.example.com; use a ConfigMap with the keys deployment and service"
      Programmed: False Invalid
      Programmed message: "parametersRef cannot be a Parameters.example.com; use a ConfigMap with the keys deployment and service"
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
  Gateway default/wrong-type:
    addresses: []
    conditions:
      Accepted: False InvalidParameters
      Accepted message: "the ConfigMap default/wrong-type cannot be used: deployment.spec.replicas is not valid; write a whole number"
      Programmed: False Invalid
      Programmed message: "the ConfigMap default/wrong-type cannot be used: deployment.spec.replicas is not valid; write a whole number"
      ResolvedRefs: True ResolvedRefs
    listeners:
      - name: http
        attachedRoutes: 0
        conditions: {Accepted: True Accepted, Programmed: True Programmed, ResolvedRefs: True ResolvedRefs}
        supportedKinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {group: gateway.networking.k8s.io, kind: GRPCRoute}]
