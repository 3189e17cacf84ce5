proxies:
  edge:
    listeners: [{address: "0.0.0.0:80", routes: [{to: v1.web.service.consul}]}]
