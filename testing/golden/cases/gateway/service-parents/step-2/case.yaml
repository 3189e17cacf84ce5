delete: [GRPCRoute default/newer]
