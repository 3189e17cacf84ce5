Envoy ingress:
  Listener ingress/0.0.0.0:8080:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 8080}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:8080}
              stat_prefix: ingress_0_0_0_0_8080
  RouteConfiguration ingress/0.0.0.0:8080:
    $defaults: route-table scripts
    virtual_hosts:
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        routes:
          - {match: {path: /external}, direct_response: {status: 503}}
          - {match: {path: /resource}, direct_response: {status: 503}}
          - {match: {path: /missing}, direct_response: {status: 503}}
          - {match: {path: /number}, direct_response: {status: 503}}
          - {name: "4", match: {path: /twice}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {match: {path: /name}, direct_response: {status: 503}}
  Cluster web.default.svc.cluster.local:80:
    $defaults: eds cluster buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_80
gRPC:
  Listener web.default.svc.cluster.local:53/udp: {$defaults: api-listener}
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:53/udp: {$defaults: to-itself}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:53/udp: {$defaults: eds grpc-limit round-robin}
  Cluster web.default.svc.cluster.local:80: {$defaults: eds grpc-limit round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:53/udp: {}
  ClusterLoadAssignment web.default.svc.cluster.local:80: {}
--- # step 2
Envoy ingress:
  RouteConfiguration ingress/0.0.0.0:8080:
    $defaults: route-table scripts
    virtual_hosts:
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        routes:
          - {match: {path: /external}, direct_response: {status: 503}}
          - {match: {path: /resource}, direct_response: {status: 503}}
          - {name: "2", match: {path: /missing}, route: {$defaults: http-route, cluster: missing.default.svc.cluster.local:80}}
          - {match: {path: /number}, direct_response: {status: 503}}
          - {name: "4", match: {path: /twice}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {match: {path: /name}, direct_response: {status: 503}}
  Cluster missing.default.svc.cluster.local:80:
    $defaults: eds cluster buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: missing_default_svc_cluster_local_80
gRPC:
  Listener missing.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration missing.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster missing.default.svc.cluster.local:80: {$defaults: eds grpc-limit round-robin}
  ClusterLoadAssignment missing.default.svc.cluster.local:80: {}
--- # step 3
Envoy ingress:
  RouteConfiguration ingress/0.0.0.0:8080:
    $defaults: route-table scripts
    virtual_hosts:
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        routes:
          - {match: {path: /external}, direct_response: {status: 503}}
          - {match: {path: /resource}, direct_response: {status: 503}}
          - {name: "2", match: {path: /missing}, route: {$defaults: http-route, cluster: missing.default.svc.cluster.local:80}}
          - {match: {path: /number}, direct_response: {status: 503}}
          - {match: {path: /twice}, direct_response: {status: 503}}
          - {match: {path: /name}, direct_response: {status: 503}}
  Cluster web.default.svc.cluster.local:80: (removed)
gRPC:
  Listener web.default.svc.cluster.local:53/udp: (removed)
  Listener web.default.svc.cluster.local:80: (removed)
  RouteConfiguration web.default.svc.cluster.local:53/udp: (removed)
  RouteConfiguration web.default.svc.cluster.local:80: (removed)
  Cluster web.default.svc.cluster.local:53/udp: (removed)
  Cluster web.default.svc.cluster.local:80: (removed)
  ClusterLoadAssignment web.default.svc.cluster.local:53/udp: (removed)
  ClusterLoadAssignment web.default.svc.cluster.local:80: (removed)
