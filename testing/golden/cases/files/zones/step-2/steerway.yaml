services:
  healthy: {prefer_zone: false, endpoints: [{address: 10.0.0.1:80, zone: a}, {address: 10.0.0.2:80, zone: b}]}
  spilling: {prefer_zone: true, endpoints: [{address: 10.0.1.1:80, zone: c}, {address: 10.0.1.3:80, zone: b}]}
