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
          - {name: "0", match: {path: /000}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "1", match: {path: /001}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "2", match: {path: /002}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "3", match: {path: /003}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "4", match: {path: /004}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "5", match: {path: /005}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "6", match: {path: /006}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "7", match: {path: /007}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "8", match: {path: /008}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "9", match: {path: /009}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "10", match: {path: /010}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "11", match: {path: /011}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "12", match: {path: /012}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "13", match: {path: /013}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "14", match: {path: /014}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "15", match: {path: /015}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "16", match: {path: /016}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "17", match: {path: /017}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "18", match: {path: /018}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "19", match: {path: /019}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "20", match: {path: /020}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "21", match: {path: /021}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "22", match: {path: /022}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "23", match: {path: /023}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "24", match: {path: /024}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "25", match: {path: /025}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "26", match: {path: /026}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "27", match: {path: /027}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "28", match: {path: /028}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "29", match: {path: /029}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "30", match: {path: /030}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "31", match: {path: /031}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "32", match: {path: /032}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "33", match: {path: /033}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "34", match: {path: /034}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "35", match: {path: /035}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "36", match: {path: /036}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "37", match: {path: /037}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "38", match: {path: /038}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "39", match: {path: /039}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "40", match: {path: /040}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "41", match: {path: /041}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "42", match: {path: /042}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "43", match: {path: /043}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "44", match: {path: /044}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "45", match: {path: /045}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "46", match: {path: /046}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "47", match: {path: /047}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "48", match: {path: /048}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "49", match: {path: /049}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "50", match: {path: /050}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "51", match: {path: /051}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "52", match: {path: /052}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "53", match: {path: /053}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "54", match: {path: /054}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "55", match: {path: /055}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "56", match: {path: /056}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "57", match: {path: /057}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "58", match: {path: /058}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "59", match: {path: /059}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "60", match: {path: /060}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "61", match: {path: /061}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "62", match: {path: /062}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "63", match: {path: /063}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "64", match: {path: /064}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "65", match: {path: /065}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "66", match: {path: /066}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "67", match: {path: /067}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "68", match: {path: /068}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "69", match: {path: /069}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "70", match: {path: /070}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "71", match: {path: /071}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "72", match: {path: /072}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "73", match: {path: /073}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "74", match: {path: /074}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "75", match: {path: /075}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "76", match: {path: /076}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "77", match: {path: /077}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "78", match: {path: /078}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "79", match: {path: /079}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "80", match: {path: /080}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "81", match: {path: /081}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "82", match: {path: /082}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "83", match: {path: /083}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "84", match: {path: /084}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "85", match: {path: /085}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "86", match: {path: /086}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "87", match: {path: /087}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "88", match: {path: /088}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "89", match: {path: /089}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "90", match: {path: /090}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "91", match: {path: /091}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "92", match: {path: /092}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "93", match: {path: /093}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "94", match: {path: /094}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "95", match: {path: /095}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "96", match: {path: /096}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "97", match: {path: /097}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "98", match: {path: /098}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
          - {name: "99", match: {path: /099}, route: {$defaults: http-route, cluster: web.default.svc.cluster.local:80}}
  Cluster web.default.svc.cluster.local:80:
    $defaults: eds cluster buffer no-limits plaintext least-request panic outliers to-http1
    alt_stat_name: web_default_svc_cluster_local_80
gRPC:
  Listener web.default.svc.cluster.local:80: {$defaults: api-listener}
  RouteConfiguration web.default.svc.cluster.local:80: {$defaults: to-itself}
  Cluster web.default.svc.cluster.local:80: {$defaults: eds grpc-limit round-robin}
  ClusterLoadAssignment web.default.svc.cluster.local:80: {}
