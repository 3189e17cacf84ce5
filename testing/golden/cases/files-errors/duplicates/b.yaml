services:
  web: {protocol: smtp}
proxies:
  edge: {}
  web: {}
