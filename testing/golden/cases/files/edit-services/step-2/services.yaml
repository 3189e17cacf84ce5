# Endpoints, and a service that comes and one that goes.
services:
  web: {endpoints: [10.0.0.2:80, {address: 10.0.0.3:80, health: draining}]}
  added: {}
