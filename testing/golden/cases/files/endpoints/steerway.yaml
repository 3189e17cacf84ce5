# Addresses, weights, zones, priorities and health.
services:
  empty: {}
  addresses:
    endpoints: [10.0.0.2:80, "[2001:db8::1]:80", " 10.0.0.1:81 ", {address: 10.0.0.1:80}, 10.0.0.2:80]
  weighted:
    endpoints: [{address: 10.0.1.1:80, weight: 3}, {address: 10.0.1.2:80, weight: 3}, 10.0.1.3:80, {address: 10.0.1.4:80, weight: 65535}]
  zones:
    zone: a
    endpoints: [10.0.2.1:80, {address: 10.0.2.2:80, zone: b}]
  priorities:
    endpoints:
      - {address: 10.0.3.1:80, priority: 0}
      - {address: 10.0.3.2:80, priority: 7}
      - {address: 10.0.3.3:80, priority: 9}
      - {address: 10.0.3.4:80, priority: 4294967295}
  health:
    endpoints:
      - {address: 10.0.4.1:80, health: healthy}
      - {address: 10.0.4.2:80, health: unhealthy}
      - {address: 10.0.4.3:80, health: draining}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - {match: {path: /written}, to: priorities, retry: {attempts: 2}}
          - to: {priorities: 1, empty: 1}
