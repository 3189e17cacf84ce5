# Raw resources that take a generated name, another's name, or a listener's port.
services: {web: {}}
resources:
  - {"@type": envoy.service.runtime.v3.Runtime, name: twice}
  - {"@type": envoy.config.listener.v3.Listener, name: shared, address: {socket_address: {address: 10.0.0.1, port_value: 443}}}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:443
        tls: {cert: certificates/shop.crt, key: certificates/shop.key, client_ca: certificates/ca.crt}
        routes: [{to: web}]
      - {address: "0.0.0.0:5432", protocol: tcp, to: web}
    resources:
      - {"@type": envoy.service.runtime.v3.Runtime, name: twice}
      - {"@type": envoy.config.cluster.v3.Cluster, name: web}
      - {"@type": envoy.config.cluster.v3.Cluster, name: web/grpc}
      - {"@type": envoy.config.cluster.v3.Cluster, name: web/tcp}
      - {"@type": envoy.config.cluster.v3.Cluster, name: web (mirror)}
      - {"@type": envoy.config.endpoint.v3.ClusterLoadAssignment, cluster_name: web}
      - {"@type": envoy.config.listener.v3.Listener, name: "edge/0.0.0.0:443"}
      - {"@type": envoy.config.route.v3.RouteConfiguration, name: "edge/0.0.0.0:443"}
      - {"@type": envoy.config.route.v3.RouteConfiguration, name: "edge/0.0.0.0:5432"}
      - {"@type": envoy.extensions.transport_sockets.tls.v3.Secret, name: "edge/0.0.0.0:443"}
      - {"@type": envoy.extensions.transport_sockets.tls.v3.Secret, name: "edge/0.0.0.0:443/(clients)"}
      - {"@type": envoy.extensions.transport_sockets.tls.v3.Secret, name: web/ca}
      - {"@type": envoy.extensions.transport_sockets.tls.v3.Secret, name: web/identity}
      - {"@type": envoy.extensions.transport_sockets.tls.v3.Secret, name: web/other}
      - {"@type": envoy.config.core.v3.TypedExtensionConfig, name: "edge/0.0.0.0:5432", typed_config: {}}
      - {"@type": envoy.config.listener.v3.Listener, name: udp, address: {socket_address: {protocol: UDP, address: 0.0.0.0, port_value: 443}}}
