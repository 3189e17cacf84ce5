Envoy default/edge:
  Listener default/edge/0.0.0.0:443:
    $defaults: listener tls-inspector
    address: {socket_address: {address: 0.0.0.0, port_value: 443}}
    filter_chains: [{filters: [{$defaults: ecds, name: default/edge/0.0.0.0:443}]}]
  Listener default/edge/0.0.0.0:80:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 80}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:80}
              stat_prefix: default_edge_0_0_0_0_80
  RouteConfiguration default/edge/0.0.0.0:80:
    $defaults: route-table
    typed_per_filter_config:
      steerway.attempt:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 509d9b53)}
      steerway.request:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 4e9d035a)}
    virtual_hosts:
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: httproute/default/web/rule/1
            match: {path_separated_prefix: /not-granted}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httproute/default/web/rule/0
            match: {path_separated_prefix: /web}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
  TypedExtensionConfig default/edge/0.0.0.0:443:
    typed_config: {$defaults: tcp-log tcp-proxy, cluster: (no backend), stat_prefix: default_edge_0_0_0_0_443}
  identities: [steerway://gateway/default/edge/uid-edge]
gRPC:
  Listener not-granted.other.svc.cluster.local:80: {$defaults: api-listener}
  Listener web.other.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration not-granted.other.svc.cluster.local:80: {$defaults: to-itself}
  RouteConfiguration web.other.svc.cluster.local:80: {$defaults: to-itself}
  Cluster not-granted.other.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  Cluster web.other.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment not-granted.other.svc.cluster.local:80: {}
  ClusterLoadAssignment web.other.svc.cluster.local:80: {}
--- # step 2
Envoy default/edge:
  Listener default/edge/0.0.0.0:443:
    $defaults: listener tls-inspector
    address: {socket_address: {address: 0.0.0.0, port_value: 443}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters
              forward_client_cert_details: SANITIZE_SET
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:443}
              rds: {config_source: {ads: {}, initial_fetch_timeout: 0s}, route_config_name: "default/edge/0.0.0.0:443/*"}
              set_current_client_cert_details: {dns: true, subject: true, uri: true}
              stat_prefix: default_edge_0_0_0_0_443
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              combined_validation_context:
                default_validation_context: {}
                validation_context_sds_secret_config: {name: default/edge/0.0.0.0:443/(clients), sds_config: {$defaults: ads}}
              tls_certificate_sds_secret_configs: [{name: default/edge/0.0.0.0:443/other/tls, sds_config: {$defaults: ads}}]
            require_client_certificate: true
        transport_socket_connect_timeout: 10s
  "RouteConfiguration default/edge/0.0.0.0:443/*":
    $defaults: route-table
    typed_per_filter_config:
      steerway.attempt:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 509d9b53)}
      steerway.request:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 4e9d035a)}
    virtual_hosts:
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
  RouteConfiguration default/edge/0.0.0.0:80:
    $defaults: route-table
    typed_per_filter_config:
      steerway.attempt:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 509d9b53)}
      steerway.request:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 4e9d035a)}
    virtual_hosts:
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: httproute/default/web/rule/1
            match: {path_separated_prefix: /not-granted}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httproute/default/web/rule/0
            match: {path_separated_prefix: /web}
            route: {$defaults: http-route, cluster: web.other.svc.cluster.local:80}
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
  Cluster web.other.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_other_svc_cluster_local_80
  Secret default/edge/0.0.0.0:443/(clients): {validation_context: {trusted_ca: {inline_string: (PEM ca.crt a62628b4)}}}
  Secret default/edge/0.0.0.0:443/other/tls:
    tls_certificate:
      certificate_chain: {inline_string: (PEM shop.crt bb682a13)}
      private_key: {inline_string: (PEM shop.key fc5d7e62)}
  TypedExtensionConfig default/edge/0.0.0.0:443: (removed)
--- # step 3
Envoy default/edge:
  RouteConfiguration default/edge/0.0.0.0:80:
    $defaults: route-table
    typed_per_filter_config:
      steerway.attempt:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 509d9b53)}
      steerway.request:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 4e9d035a)}
    virtual_hosts:
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: httproute/default/web/rule/1
            match: {path_separated_prefix: /not-granted}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: httproute/default/web/rule/0
            match: {path_separated_prefix: /web}
            direct_response: {status: 500}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
  Cluster web.other.svc.cluster.local:80: (removed)
