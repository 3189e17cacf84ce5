delete: [Secret default/client, BackendTLSPolicy default/port]
