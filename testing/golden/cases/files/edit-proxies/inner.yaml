proxies:
  inner:
    listeners: [{address: "127.0.0.1:80", routes: [{to: web}]}]
