subscriptions: [web.service.consul]
