resources:
  - {"@type": type.googleapis.com/envoy.service.runtime.v3.Runtime, name: runtime, layer: {a: b}}
