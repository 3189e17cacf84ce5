delete: [Ingress default/closed]
