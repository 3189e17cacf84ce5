delete: [Secret default/blog, Ingress default/crossed]
