kubernetes: {namespace: [shop, blog], no-gateway: true}
