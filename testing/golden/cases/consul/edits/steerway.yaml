# Instances change, a read fails, and a name goes out of use.
proxies:
  edge:
    listeners: [{address: "0.0.0.0:80", routes: [{to: web.service.consul}]}]
