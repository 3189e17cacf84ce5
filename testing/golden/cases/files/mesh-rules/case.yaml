server_resources: [cart (server)]
