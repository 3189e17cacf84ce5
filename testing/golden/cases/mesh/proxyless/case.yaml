kubernetes: {mesh: true, no-gateway: true, no-ingress: true}
members: [{pod: default/api, is_proxyless: true}]
