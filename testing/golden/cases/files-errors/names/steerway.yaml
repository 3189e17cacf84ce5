# What cannot be the name of a service or a proxy.
services:
  steerway_xds: {}
  web/grpc: {}
  web/tcp: {protocol: smtp}
  "*": {}
  "": {}
  with space: {}
  "xdstp://a/b": {}
  "bell\a": {}
  nothing:
  text: web
  list: []
proxies:
  "*": {}
  with space: {listeners: 1}
  nothing:
  edge: {identities: [with space, [a], ""], listener: [], resources: 1}
  other: {identities: one}
