delete: [Gateway default/edge, HTTPRoute default/web, BackendTLSPolicy default/web]
