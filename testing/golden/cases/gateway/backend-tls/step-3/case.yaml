delete: [BackendTLSPolicy default/whole]
