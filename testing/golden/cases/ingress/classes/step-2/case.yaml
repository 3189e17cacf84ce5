# The status of the Ingress without a class is cleared.
depends_on_history: true
