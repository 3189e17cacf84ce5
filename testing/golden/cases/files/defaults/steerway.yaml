# A service and a listener with nothing but defaults, shown in full.
services:
  web: {endpoints: [10.0.0.1:8080]}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes: [{to: web}]
