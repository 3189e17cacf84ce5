services:
  web: {protocol: grpc, tls: {ca: certificates/ca.crt, server_name: web.example.com}}
