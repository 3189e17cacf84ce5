# A Service that the files name is empty until it appears, also for a raw resource.
proxies:
  edge:
    listeners: [{address: "0.0.0.0:80", routes: [{to: "web.default.svc.cluster.local:80"}]}]
    resources:
      - "@type": type.googleapis.com/envoy.config.route.v3.RouteConfiguration
        name: raw
        virtual_hosts:
          - {name: all, domains: ["*"], routes: [{match: {prefix: /}, route: {cluster: "raw.default.svc.cluster.local:80"}}]}
