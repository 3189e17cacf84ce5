Envoy edge:
  Listener edge/0.0.0.0:8080:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 8080}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:8080}
              stat_prefix: edge_0_0_0_0_8080
  Listener edge/0.0.0.0:8443:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 8443}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:8443}
              stat_prefix: edge_0_0_0_0_8443
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              tls_certificate_sds_secret_configs: [{name: edge/0.0.0.0:8443, sds_config: {$defaults: ads}}]
        transport_socket_connect_timeout: 10s
  RouteConfiguration edge/0.0.0.0:8080:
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
          - name: route/0
            match: {path: /https}
            metadata: {filter_metadata: {steerway.request: {drop_port: true, local: true}}}
            redirect: {response_code: FOUND, scheme_redirect: https}
          - name: route/1
            match: {path: /http}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
            redirect: {scheme_redirect: http}
          - name: route/2
            match: {path: /host}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
            redirect: {host_redirect: example.org, response_code: FOUND}
          - name: route/3
            match: {path: /port}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
            redirect: {port_redirect: 8443, response_code: SEE_OTHER, scheme_redirect: https}
          - name: route/4
            match: {path: /default-port}
            metadata: {filter_metadata: {steerway.request: {drop_port: true, local: true}}}
            redirect: {response_code: TEMPORARY_REDIRECT}
          - name: route/5
            match: {path: /path}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
            redirect: {path_redirect: /new, response_code: PERMANENT_REDIRECT}
          - name: route/6
            match: {path_separated_prefix: /prefix}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
            redirect: {prefix_rewrite: /new, response_code: FOUND}
          - name: route/7
            match: {path_separated_prefix: /strip}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
            redirect: {regex_rewrite: {pattern: {regex: "^/strip/*"}, substitution: /}, response_code: FOUND}
          - name: route/8
            match: {prefix: /}
            direct_response: {status: 599}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
  RouteConfiguration edge/0.0.0.0:8443:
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
        routes:
          - name: route/0
            match: {path: /https}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
            redirect: {path_redirect: /new, response_code: FOUND, scheme_redirect: https}
          - name: route/1
            match: {path: /http}
            metadata: {filter_metadata: {steerway.request: {drop_port: true, local: true}}}
            redirect: {response_code: FOUND, scheme_redirect: http}
          - name: route/2
            match: {path: /default-port}
            metadata: {filter_metadata: {steerway.request: {drop_port: true, local: true}}}
            redirect: {response_code: FOUND}
  Secret edge/0.0.0.0:8443:
    tls_certificate:
      certificate_chain: {inline_string: (PEM shop.crt bb682a13)}
      private_key: {inline_string: (PEM shop.key fc5d7e62)}
