# Checks, maintenance and weights.
subscriptions: [web.service.consul]
