# Lines that move change the origins, and nothing in xDS.

services:
  web: {}
  greeter:
    routes:
      - {to: greeter, timeout: 5s}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - match: {hosts: [shop.example], path_below: /cart}
            to: web
            cors: {origins: ["*"]}
            timeout: 5s
          - {respond: 404}
