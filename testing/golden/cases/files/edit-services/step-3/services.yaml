# What routes depend on: the hash header and the priorities.
services:
  web:
    balancer: ring_hash
    hash_header: x-user
    endpoints: [10.0.0.2:80, {address: 10.0.0.3:80, priority: 1}, {address: 10.0.0.4:80, priority: 2}, {address: 10.0.0.5:80, priority: 3}]
