# TCP, HTTP and gRPC health checks.
services:
  connect: {health_check: true}
  disabled: {health_check: false}
  http:
    health_check: {path: "/healthz?full=1", host: Web.Internal, interval: 1s, timeout: 9s, healthy_threshold: 3, unhealthy_threshold: 4}
  http2: {protocol: http2, health_check: {path: /healthz}}
  grpc: {protocol: grpc, health_check: {service: shop.Cart, host: "2001:db8::1"}}
  grpc-default: {protocol: grpc, health_check: true}
  grpc-by-path: {protocol: grpc, health_check: {path: /healthz}}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes: [{to: {connect: 1, disabled: 1, http: 1, http2: 1, grpc: 1, grpc-default: 1, grpc-by-path: 1}}]
