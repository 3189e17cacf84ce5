services:
  alias: {routes: [{to: web}]}
  backup: {failover: [web]}
proxies:
  edge:
    listeners: [{address: "0.0.0.0:80", routes: [{to: web}]}]
