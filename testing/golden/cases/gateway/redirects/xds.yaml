Envoy default/edge:
  Listener default/edge/0.0.0.0:443:
    $defaults: listener tls-inspector
    address: {socket_address: {address: 0.0.0.0, port_value: 443}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:443}
              rds: {config_source: {ads: {}, initial_fetch_timeout: 0s}, route_config_name: "default/edge/0.0.0.0:443/*"}
              stat_prefix: default_edge_0_0_0_0_443
        transport_socket:
          name: envoy.transport_sockets.tls
          typed_config:
            "@type": /envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
            common_tls_context:
              alpn_protocols: [h2, http/1.1]
              tls_certificate_sds_secret_configs: [{name: default/edge/0.0.0.0:443/default/tls, sds_config: {$defaults: ads}}]
        transport_socket_connect_timeout: 10s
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
  Listener default/edge/0.0.0.0:8080:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 8080}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:8080}
              stat_prefix: default_edge_0_0_0_0_8080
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
          - name: httproute/default/on-all/rule/1
            match: {path_separated_prefix: /https}
            metadata: {filter_metadata: {steerway.request: {drop_port: true, local: true}}}
            redirect: {scheme_redirect: https}
          - name: httproute/default/on-all/rule/0
            match: {path_separated_prefix: /host}
            metadata: {filter_metadata: {steerway.request: {drop_port: true, local: true}}}
            redirect: {host_redirect: example.org, response_code: FOUND}
          - name: httproute/default/on-all/rule/2
            match: {path_separated_prefix: /http}
            metadata: {filter_metadata: {steerway.request: {drop_port: true, local: true}}}
            redirect: {response_code: SEE_OTHER, scheme_redirect: http}
          - name: httproute/default/on-all/rule/3
            match: {path_separated_prefix: /port}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
            redirect: {port_redirect: 8443, response_code: TEMPORARY_REDIRECT}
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
        routes:
          - name: httproute/default/paths/rule/1
            match: {path_separated_prefix: /prefix}
            metadata: {filter_metadata: {steerway.request: {drop_port: true, local: true}}}
            redirect: {prefix_rewrite: /new, response_code: FOUND}
            response_headers_to_add: [{append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-a, value: b}}]
            typed_per_filter_config:
              envoy.filters.http.cors:
                "@type": /envoy.extensions.filters.http.cors.v3.CorsPolicy
                allow_origin_string_match: [{safe_regex: {regex: ".*"}}]
                forward_not_matching_preflights: false
                max_age: "5"
          - name: httproute/default/on-all/rule/1
            match: {path_separated_prefix: /https}
            metadata: {filter_metadata: {steerway.request: {drop_port: true, local: true}}}
            redirect: {scheme_redirect: https}
          - name: httproute/default/on-all/rule/0
            match: {path_separated_prefix: /host}
            metadata: {filter_metadata: {steerway.request: {drop_port: true, local: true}}}
            redirect: {host_redirect: example.org, response_code: FOUND}
          - name: httproute/default/on-all/rule/2
            match: {path_separated_prefix: /http}
            metadata: {filter_metadata: {steerway.request: {drop_port: true, local: true}}}
            redirect: {response_code: SEE_OTHER, scheme_redirect: http}
          - name: httproute/default/on-all/rule/3
            match: {path_separated_prefix: /port}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
            redirect: {port_redirect: 8443, response_code: TEMPORARY_REDIRECT}
          - name: httproute/default/paths/rule/0
            match: {path_separated_prefix: /full}
            metadata: {filter_metadata: {steerway.request: {drop_port: true, local: true}}}
            redirect: {path_redirect: /new, response_code: PERMANENT_REDIRECT}
          - name: httproute/default/paths/rule/1
            match: {prefix: /}
            metadata: {filter_metadata: {steerway.request: {drop_port: true, index: 6.0, local: true}}}
            redirect: {prefix_rewrite: /new/, response_code: FOUND}
            response_headers_to_add: [{append_action: OVERWRITE_IF_EXISTS_OR_ADD, header: {key: x-a, value: b}}]
            typed_per_filter_config:
              envoy.filters.http.cors:
                "@type": /envoy.extensions.filters.http.cors.v3.CorsPolicy
                allow_origin_string_match: [{safe_regex: {regex: ".*"}}]
                forward_not_matching_preflights: false
                max_age: "5"
  RouteConfiguration default/edge/0.0.0.0:8080:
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
          - name: httproute/default/on-all/rule/1
            match: {path_separated_prefix: /https}
            metadata: {filter_metadata: {steerway.request: {drop_port: true, local: true}}}
            redirect: {scheme_redirect: https}
          - name: httproute/default/on-all/rule/0
            match: {path_separated_prefix: /host}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
            redirect: {host_redirect: example.org, port_redirect: 8080, response_code: FOUND}
          - name: httproute/default/on-all/rule/2
            match: {path_separated_prefix: /http}
            metadata: {filter_metadata: {steerway.request: {drop_port: true, local: true}}}
            redirect: {response_code: SEE_OTHER, scheme_redirect: http}
          - name: httproute/default/on-all/rule/3
            match: {path_separated_prefix: /port}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
            redirect: {port_redirect: 8443, response_code: TEMPORARY_REDIRECT}
          - name: respond/404
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
  Secret default/edge/0.0.0.0:443/default/tls:
    tls_certificate:
      certificate_chain: {inline_string: (PEM shop.crt bb682a13)}
      private_key: {inline_string: (PEM shop.key fc5d7e62)}
  identities: [steerway://gateway/default/edge/uid-edge]
