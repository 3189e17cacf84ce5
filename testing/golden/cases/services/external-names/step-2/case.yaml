delete: [Ingress default/web]
