# Moves `checkout` from VMs in Consul to Pods in Kubernetes. docs/consul.md walks through it.
#
#   steerway serve examples/migration --consul http://127.0.0.1:8500 --kubernetes
services:
  # The Pods, or the VMs while no Pod works.
  checkout-new:
    failover:
      - checkout.default.svc.cluster.local:80
      - checkout.service.consul

  # What gRPC clients dial, as xds:///checkout.
  checkout:
    routes: &split
      - to:
          checkout.service.consul: 50
          checkout-new: 50

proxies:
  edge:
    listeners:
      - address: 127.0.0.1:8080
        routes: *split
