delete: [Gateway default/first]
