# The Gateway keeps the status that was written while it was ours.
delete: [GatewayClass steerway]
depends_on_history: true
