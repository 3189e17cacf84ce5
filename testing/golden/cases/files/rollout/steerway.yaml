# A proxy with rollouts has the filter and the access log by which its Envoys report their answers.
services:
  web: {endpoints: [10.0.0.1:8080]}
proxies:
  edge:
    rollout: {stages: [10, 50, 100], bake: 30s}
    listeners:
      - address: 0.0.0.0:8080
        routes: [{to: web}]
  # A very short stage gets a warning.
  hasty:
    rollout: {bake: 500ms}
    listeners:
      - {address: 0.0.0.0:5432, protocol: tcp, to: web}
