server_resources:
  - checkout (server) 0.0.0.0:50051
  - checkout (server)
  - open (server) [::]:50051
  - open (server)
  - absent (server) 0.0.0.0:50051
