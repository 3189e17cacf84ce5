gRPC:
  Listener api-next.default.svc.cluster.local:80: {$defaults: api-listener}
  Listener api.default.svc.cluster.local:1: {$defaults: api-listener}
  Listener api.default.svc.cluster.local:2: {$defaults: api-listener}
  Listener api.default.svc.cluster.local:3: {$defaults: api-listener}
  RouteConfiguration api-next.default.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration api.default.svc.cluster.local:1:
    virtual_hosts:
      - name: api.default.svc.cluster.local:1
        domains: ["*"]
        routes:
          - {match: {path: /shop.Cart/Get}, route: {cluster: api-next.default.svc.cluster.local:80}}
          - {match: {prefix: /shop.Gone/}, direct_response: {status: 503}}
          - match: {prefix: /, runtime_fraction: {default_value: {denominator: MILLION, numerator: 100000}}}
            direct_response: {status: 503}
          - match: {prefix: /}
            route:
              weighted_clusters:
                clusters:
                  - {name: api.default.svc.cluster.local:1, weight: 6}
                  - {name: api-next.default.svc.cluster.local:80, weight: 3}
  RouteConfiguration api.default.svc.cluster.local:2:
    virtual_hosts:
      - name: api.default.svc.cluster.local:2
        domains: ["*"]
        routes:
          - match: {headers: [{name: x-user, string_match: {exact: a}}], safe_regex: {regex: "/shop\\.Cart(/.*)?"}}
            route:
              cluster: api-next.default.svc.cluster.local:80
              max_stream_duration: {grpc_timeout_header_max: 5s, max_stream_duration: 5s}
          - {match: {prefix: /}, direct_response: {status: 503}}
  RouteConfiguration api.default.svc.cluster.local:3: {$defaults: to-itself}
  Cluster api-next.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster api.default.svc.cluster.local:1: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster api.default.svc.cluster.local:2: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster api.default.svc.cluster.local:3: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment api-next.default.svc.cluster.local:80: {}
  ClusterLoadAssignment api.default.svc.cluster.local:1: {}
  ClusterLoadAssignment api.default.svc.cluster.local:2: {}
  ClusterLoadAssignment api.default.svc.cluster.local:3: {}
--- # step 2
gRPC:
  RouteConfiguration api.default.svc.cluster.local:1:
    virtual_hosts:
      - name: api.default.svc.cluster.local:1
        domains: ["*"]
        routes:
          - match: {headers: [{name: x-user, string_match: {exact: a}}], safe_regex: {regex: "/shop\\.Cart(/.*)?"}}
            route:
              cluster: api-next.default.svc.cluster.local:80
              max_stream_duration: {grpc_timeout_header_max: 5s, max_stream_duration: 5s}
          - {match: {prefix: /}, direct_response: {status: 503}}
--- # step 3
gRPC:
  RouteConfiguration api.default.svc.cluster.local:1: {$defaults: to-itself}
  RouteConfiguration api.default.svc.cluster.local:2: {$defaults: to-itself}
