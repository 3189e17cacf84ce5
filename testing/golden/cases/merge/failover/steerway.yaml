# Failover across all three sources, which takes the settings of the first member that works.
services:
  web: {failover: ["web.default.svc.cluster.local:80", web.service.consul, static]}
  static: {endpoints: [192.0.2.1:80]}
  old.service.consul: {failover: [static]}
proxies:
  edge:
    listeners: [{address: "0.0.0.0:80", routes: [{to: web}]}]
