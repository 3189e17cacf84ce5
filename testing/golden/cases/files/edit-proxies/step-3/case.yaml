delete: [inner.yaml]
