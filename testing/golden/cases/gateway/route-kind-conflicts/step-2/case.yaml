delete: [HTTPRoute default/older]
