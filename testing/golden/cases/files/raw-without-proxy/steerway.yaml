# Shared resources that no Envoy gets.
services: {web: {}}
resources:
  - {"@type": type.googleapis.com/envoy.config.cluster.v3.Cluster, name: raw}
