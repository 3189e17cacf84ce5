kubernetes: {no-gateway: true, ingress-proxy-protocol: true, ingress-trusted-proxies: [10.0.0.0/8]}
show_ir: true
