# Addresses, and the keys of an endpoint.
services:
  addresses:
    endpoints:
      - 10.0.0.1
      - http://10.0.0.1:80
      - 10.0.0.1:0
      - 10.0.0.1:65536
      - 10.0.0.1:http
      - ":80"
      - "::1:80"
      - "[::1]"
      - "[10.0.0.1]:80"
      - 10.0.0.256:80
      - bad name:80
      - a..b:80
      - [10.0.0.1:80]
      - 10.0.0.1: 80
      - {}
      -
  keys:
    endpoints:
      - {weight: 0}
      - {address: nowhere, weight: 65536, zone: "\t", priority: -1, health: sick, wieght: 1}
      - {address: [a], weight: [], zone: {}, priority: high, health: []}
      - 10.0.0.1:80
      - {address: 10.0.0.1:80, weight: 0}
