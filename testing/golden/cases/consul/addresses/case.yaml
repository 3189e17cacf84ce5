# Where an instance's address and zone come from, and the instances that are skipped.
subscriptions: [web.service.consul, web-sidecar-proxy.service.consul, absent.service.consul]
dns: {web.example.com: [10.0.1.1]}
