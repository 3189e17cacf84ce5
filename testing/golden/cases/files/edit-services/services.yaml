# Edits of a file of services alone, which reach the proxies and gRPC routes that use them.
services:
  web: {endpoints: [10.0.0.1:80]}
  unused: {}
