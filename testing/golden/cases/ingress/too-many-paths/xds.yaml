Envoy ingress:
  Listener ingress/0.0.0.0:8080:
    $defaults: listener
    address: {socket_address: {address: 0.0.0.0, port_value: 8080}}
    filter_chains:
      - filters:
          - name: envoy.filters.network.http_connection_manager
            typed_config:
              $defaults: hcm http-log http-filters rds
              http_protocol_options: {$defaults: http1, default_host_for_http_10: 0.0.0.0:8080}
              stat_prefix: ingress_0_0_0_0_8080
  RouteConfiguration ingress/0.0.0.0:8080:
    $defaults: route-table
    typed_per_filter_config:
      steerway.attempt:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 509d9b53)}
      steerway.request:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script 4e9d035a)}
      steerway.script:
        "@type": /envoy.extensions.filters.http.lua.v3.LuaPerRoute
        source_code: {inline_string: (script b9c0c461)}
    virtual_hosts:
      - $defaults: virtual-host
        name: "*"
        domains: ["*"]
        routes:
          - name: ingress/default/web
            match: {path: /000}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /001}
            metadata: {filter_metadata: {steerway.request: {index: 1.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /002}
            metadata: {filter_metadata: {steerway.request: {index: 2.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /003}
            metadata: {filter_metadata: {steerway.request: {index: 3.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /004}
            metadata: {filter_metadata: {steerway.request: {index: 4.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /005}
            metadata: {filter_metadata: {steerway.request: {index: 5.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /006}
            metadata: {filter_metadata: {steerway.request: {index: 6.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /007}
            metadata: {filter_metadata: {steerway.request: {index: 7.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /008}
            metadata: {filter_metadata: {steerway.request: {index: 8.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /009}
            metadata: {filter_metadata: {steerway.request: {index: 9.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /010}
            metadata: {filter_metadata: {steerway.request: {index: 10.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /011}
            metadata: {filter_metadata: {steerway.request: {index: 11.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /012}
            metadata: {filter_metadata: {steerway.request: {index: 12.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /013}
            metadata: {filter_metadata: {steerway.request: {index: 13.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /014}
            metadata: {filter_metadata: {steerway.request: {index: 14.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /015}
            metadata: {filter_metadata: {steerway.request: {index: 15.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /016}
            metadata: {filter_metadata: {steerway.request: {index: 16.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /017}
            metadata: {filter_metadata: {steerway.request: {index: 17.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /018}
            metadata: {filter_metadata: {steerway.request: {index: 18.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /019}
            metadata: {filter_metadata: {steerway.request: {index: 19.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /020}
            metadata: {filter_metadata: {steerway.request: {index: 20.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /021}
            metadata: {filter_metadata: {steerway.request: {index: 21.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /022}
            metadata: {filter_metadata: {steerway.request: {index: 22.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /023}
            metadata: {filter_metadata: {steerway.request: {index: 23.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /024}
            metadata: {filter_metadata: {steerway.request: {index: 24.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /025}
            metadata: {filter_metadata: {steerway.request: {index: 25.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /026}
            metadata: {filter_metadata: {steerway.request: {index: 26.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /027}
            metadata: {filter_metadata: {steerway.request: {index: 27.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /028}
            metadata: {filter_metadata: {steerway.request: {index: 28.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /029}
            metadata: {filter_metadata: {steerway.request: {index: 29.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /030}
            metadata: {filter_metadata: {steerway.request: {index: 30.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /031}
            metadata: {filter_metadata: {steerway.request: {index: 31.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /032}
            metadata: {filter_metadata: {steerway.request: {index: 32.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /033}
            metadata: {filter_metadata: {steerway.request: {index: 33.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /034}
            metadata: {filter_metadata: {steerway.request: {index: 34.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /035}
            metadata: {filter_metadata: {steerway.request: {index: 35.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /036}
            metadata: {filter_metadata: {steerway.request: {index: 36.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /037}
            metadata: {filter_metadata: {steerway.request: {index: 37.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /038}
            metadata: {filter_metadata: {steerway.request: {index: 38.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /039}
            metadata: {filter_metadata: {steerway.request: {index: 39.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /040}
            metadata: {filter_metadata: {steerway.request: {index: 40.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /041}
            metadata: {filter_metadata: {steerway.request: {index: 41.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /042}
            metadata: {filter_metadata: {steerway.request: {index: 42.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /043}
            metadata: {filter_metadata: {steerway.request: {index: 43.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /044}
            metadata: {filter_metadata: {steerway.request: {index: 44.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /045}
            metadata: {filter_metadata: {steerway.request: {index: 45.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /046}
            metadata: {filter_metadata: {steerway.request: {index: 46.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /047}
            metadata: {filter_metadata: {steerway.request: {index: 47.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /048}
            metadata: {filter_metadata: {steerway.request: {index: 48.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /049}
            metadata: {filter_metadata: {steerway.request: {index: 49.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /050}
            metadata: {filter_metadata: {steerway.request: {index: 50.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /051}
            metadata: {filter_metadata: {steerway.request: {index: 51.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /052}
            metadata: {filter_metadata: {steerway.request: {index: 52.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /053}
            metadata: {filter_metadata: {steerway.request: {index: 53.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /054}
            metadata: {filter_metadata: {steerway.request: {index: 54.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /055}
            metadata: {filter_metadata: {steerway.request: {index: 55.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /056}
            metadata: {filter_metadata: {steerway.request: {index: 56.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /057}
            metadata: {filter_metadata: {steerway.request: {index: 57.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /058}
            metadata: {filter_metadata: {steerway.request: {index: 58.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /059}
            metadata: {filter_metadata: {steerway.request: {index: 59.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /060}
            metadata: {filter_metadata: {steerway.request: {index: 60.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /061}
            metadata: {filter_metadata: {steerway.request: {index: 61.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /062}
            metadata: {filter_metadata: {steerway.request: {index: 62.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /063}
            metadata: {filter_metadata: {steerway.request: {index: 63.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /064}
            metadata: {filter_metadata: {steerway.request: {index: 64.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /065}
            metadata: {filter_metadata: {steerway.request: {index: 65.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /066}
            metadata: {filter_metadata: {steerway.request: {index: 66.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /067}
            metadata: {filter_metadata: {steerway.request: {index: 67.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /068}
            metadata: {filter_metadata: {steerway.request: {index: 68.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /069}
            metadata: {filter_metadata: {steerway.request: {index: 69.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /070}
            metadata: {filter_metadata: {steerway.request: {index: 70.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /071}
            metadata: {filter_metadata: {steerway.request: {index: 71.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /072}
            metadata: {filter_metadata: {steerway.request: {index: 72.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /073}
            metadata: {filter_metadata: {steerway.request: {index: 73.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /074}
            metadata: {filter_metadata: {steerway.request: {index: 74.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /075}
            metadata: {filter_metadata: {steerway.request: {index: 75.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /076}
            metadata: {filter_metadata: {steerway.request: {index: 76.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /077}
            metadata: {filter_metadata: {steerway.request: {index: 77.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /078}
            metadata: {filter_metadata: {steerway.request: {index: 78.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /079}
            metadata: {filter_metadata: {steerway.request: {index: 79.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /080}
            metadata: {filter_metadata: {steerway.request: {index: 80.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /081}
            metadata: {filter_metadata: {steerway.request: {index: 81.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /082}
            metadata: {filter_metadata: {steerway.request: {index: 82.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /083}
            metadata: {filter_metadata: {steerway.request: {index: 83.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /084}
            metadata: {filter_metadata: {steerway.request: {index: 84.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /085}
            metadata: {filter_metadata: {steerway.request: {index: 85.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /086}
            metadata: {filter_metadata: {steerway.request: {index: 86.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /087}
            metadata: {filter_metadata: {steerway.request: {index: 87.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /088}
            metadata: {filter_metadata: {steerway.request: {index: 88.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /089}
            metadata: {filter_metadata: {steerway.request: {index: 89.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /090}
            metadata: {filter_metadata: {steerway.request: {index: 90.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /091}
            metadata: {filter_metadata: {steerway.request: {index: 91.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /092}
            metadata: {filter_metadata: {steerway.request: {index: 92.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /093}
            metadata: {filter_metadata: {steerway.request: {index: 93.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /094}
            metadata: {filter_metadata: {steerway.request: {index: 94.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /095}
            metadata: {filter_metadata: {steerway.request: {index: 95.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /096}
            metadata: {filter_metadata: {steerway.request: {index: 96.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /097}
            metadata: {filter_metadata: {steerway.request: {index: 97.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /098}
            metadata: {filter_metadata: {steerway.request: {index: 98.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
          - name: ingress/default/web
            match: {path: /099}
            metadata: {filter_metadata: {steerway.request: {index: 99.0}}}
            route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}
        typed_per_filter_config: {steerway.script: {"@type": /envoy.config.route.v3.FilterConfig, disabled: true}}
  Cluster web.default.svc.cluster.local:80:
    $defaults: eds cluster service buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_80
gRPC:
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:80: {$defaults: eds grpc-limit reports-load round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:80: {}
