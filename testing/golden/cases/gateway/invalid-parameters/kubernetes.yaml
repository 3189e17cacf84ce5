# Parameters that are malformed, or that a tenant may not set. Nothing is provisioned.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: steerway}
spec: {controllerName: steerway/gateway}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: missing}
spec: {controllerName: steerway/gateway, parametersRef: {group: "", kind: ConfigMap, name: missing, namespace: steerway}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: of-invalid-class}
spec:
  gatewayClassName: missing
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: wrong-kind}
spec:
  gatewayClassName: steerway
  infrastructure: {parametersRef: {group: example.com, kind: Parameters, name: a}}
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: image}
data:
  deployment: "spec: {template: {spec: {containers: [{name: envoy, image: other}]}}}"
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: image}
spec:
  gatewayClassName: steerway
  infrastructure: {parametersRef: {group: "", kind: ConfigMap, name: image}}
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: env}
data:
  deployment: "spec: {template: {spec: {containers: [{name: envoy, env: []}]}}}"
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: env}
spec:
  gatewayClassName: steerway
  infrastructure: {parametersRef: {group: "", kind: ConfigMap, name: env}}
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: sidecar}
data:
  deployment: "spec: {template: {spec: {containers: [{name: other}]}}}"
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: sidecar}
spec:
  gatewayClassName: steerway
  infrastructure: {parametersRef: {group: "", kind: ConfigMap, name: sidecar}}
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: no-containers}
data:
  deployment: "spec: {template: {spec: {containers: []}}}"
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: no-containers}
spec:
  gatewayClassName: steerway
  infrastructure: {parametersRef: {group: "", kind: ConfigMap, name: no-containers}}
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: host-network}
data:
  deployment: "spec: {template: {spec: {hostNetwork: true}}}"
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: host-network}
spec:
  gatewayClassName: steerway
  infrastructure: {parametersRef: {group: "", kind: ConfigMap, name: host-network}}
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: no-security-context}
data:
  deployment: "spec: {template: {spec: {securityContext: null}}}"
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: no-security-context}
spec:
  gatewayClassName: steerway
  infrastructure: {parametersRef: {group: "", kind: ConfigMap, name: no-security-context}}
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: no-pod}
data:
  deployment: "spec: {template: {spec: null}}"
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: no-pod}
spec:
  gatewayClassName: steerway
  infrastructure: {parametersRef: {group: "", kind: ConfigMap, name: no-pod}}
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: owner}
data:
  deployment: "metadata: {ownerReferences: []}"
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: owner}
spec:
  gatewayClassName: steerway
  infrastructure: {parametersRef: {group: "", kind: ConfigMap, name: owner}}
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: external-ips}
data:
  service: "spec: {externalIPs: [192.0.2.1]}"
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: external-ips}
spec:
  gatewayClassName: steerway
  infrastructure: {parametersRef: {group: "", kind: ConfigMap, name: external-ips}}
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: external-name}
data:
  service: "spec: {type: ExternalName}"
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: external-name}
spec:
  gatewayClassName: steerway
  infrastructure: {parametersRef: {group: "", kind: ConfigMap, name: external-name}}
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: selector}
data:
  service: "spec: {selector: {app: other}}"
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: selector}
spec:
  gatewayClassName: steerway
  infrastructure: {parametersRef: {group: "", kind: ConfigMap, name: selector}}
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: wrong-type}
data:
  deployment: "spec: {replicas: two}"
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: wrong-type}
spec:
  gatewayClassName: steerway
  infrastructure: {parametersRef: {group: "", kind: ConfigMap, name: wrong-type}}
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: unknown-key}
data:
  deployments: "{}"
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: unknown-key}
spec:
  gatewayClassName: steerway
  infrastructure: {parametersRef: {group: "", kind: ConfigMap, name: unknown-key}}
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: not-yaml}
data:
  service: "spec: {"
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: not-yaml}
spec:
  gatewayClassName: steerway
  infrastructure: {parametersRef: {group: "", kind: ConfigMap, name: not-yaml}}
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: not-a-map}
data:
  service: "[]"
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: not-a-map}
spec:
  gatewayClassName: steerway
  infrastructure: {parametersRef: {group: "", kind: ConfigMap, name: not-a-map}}
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: alias}
data:
  service: "{metadata: &a {}, spec: *a}"
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: alias}
spec:
  gatewayClassName: steerway
  infrastructure: {parametersRef: {group: "", kind: ConfigMap, name: alias}}
  listeners: [{name: http, port: 80, protocol: HTTP}]
