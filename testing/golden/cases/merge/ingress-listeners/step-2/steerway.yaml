services: {}
