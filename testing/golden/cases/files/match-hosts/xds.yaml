Envoy edge:
  Listener edge/0.0.0.0:80:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 80}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:80}
              stat_prefix: edge_0_0_0_0_80
  RouteConfiguration edge/0.0.0.0:80:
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
        name: blog.example.com
        domains: [blog.example.com, shop.example.com]
        routes:
          - name: route/0
            match: {path: /any}
            direct_response: {status: 201}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
          - name: "route/*.example.com/0"
            match: {path: /wildcard}
            direct_response: {status: 202}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
          - name: route/shop.example.com./0
            match: {prefix: /}
            direct_response: {status: 203}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
      - $defaults: virtual-host
        name: "*.eu.example.com"
        domains: ["*.eu.example.com"]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: route/0
            match: {path: /any}
            direct_response: {status: 201}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
          - name: "route/*.example.com/0"
            match: {path: /wildcard}
            direct_response: {status: 202}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
          - name: "route/*.eu.example.com/0"
            match: {path: /eu}
            direct_response: {status: 204}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
          - name: route/example.org/0
            match: {path: /star}
            direct_response: {status: 206}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
          - name: route/1
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
      - $defaults: virtual-host
        name: "*.example.com"
        domains: ["*.example.com"]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: route/0
            match: {path: /any}
            direct_response: {status: 201}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
          - name: "route/*.example.com/0"
            match: {path: /wildcard}
            direct_response: {status: 202}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
          - name: route/example.org/0
            match: {path: /star}
            direct_response: {status: 206}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
          - name: route/1
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
      - $defaults: virtual-host
        name: 10.0.0.1
        domains: [10.0.0.1, "[2001:db8::1]"]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: route/0
            match: {path: /any}
            direct_response: {status: 201}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
          - name: route/10.0.0.1/0
            match: {path: /ip}
            direct_response: {status: 205}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
          - name: route/example.org/0
            match: {path: /star}
            direct_response: {status: 206}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
          - name: route/1
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        metadata: {filter_metadata: {steerway.request: {":guards": true}}}
        routes:
          - name: route/0
            match: {path: /any}
            direct_response: {status: 201}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
          - name: route/example.org/0
            match: {path: /star}
            direct_response: {status: 206}
            metadata: {filter_metadata: {steerway.request: {local: true}}}
          - name: route/1
            match: {prefix: /}
            direct_response: {status: 404}
            metadata: {filter_metadata: {steerway.request: {guards: true, local: true}}}
