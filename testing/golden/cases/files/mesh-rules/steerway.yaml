# The keys that the mesh reads. An xDS-enabled gRPC server outside the mesh enforces the same rules.
services:
  cart:
    protocol: grpc
    endpoints: [10.0.0.1:9000]
    mutual_tls: strict
    authorization:
      allow: [{namespaces: [shop], methods: [POST]}]
  legacy:
    endpoints: [10.0.0.2:8080]
    mutual_tls: permissive
