delete: [Secret default/files]
