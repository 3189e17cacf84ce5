delete: [Service default/web]
