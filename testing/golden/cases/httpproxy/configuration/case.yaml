kubernetes:
  no-gateway: true
  contour-config:
    tls:
      minimum-protocol-version: 1.3
      fallback-certificate: {name: shop, namespace: default}
      envoy-client-certificate: {name: shop, namespace: default}
    disablePermitInsecure: true
    network: {num-trusted-hops: 1}
    timeouts: {connection-idle-timeout: 60s, connect-timeout: 3s}
    cluster: {circuit-breakers: {max-requests: 100}}
    policy: {applyToIngress: true, response-headers: {set: {x-frame-options: DENY}}}
    globalExtAuth: {extensionService: default/services, authPolicy: {context: {site: shop}}}
    rateLimitService:
      extensionService: default/services
      defaultGlobalRateLimitPolicy: {descriptors: [{entries: [{remoteAddress: {}}]}]}
