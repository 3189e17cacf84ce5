delete: [Ingress shop/older]
