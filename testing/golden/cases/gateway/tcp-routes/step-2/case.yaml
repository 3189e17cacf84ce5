delete: [TCPRoute default/older]
