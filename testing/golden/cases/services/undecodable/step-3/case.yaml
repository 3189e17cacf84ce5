delete: [Service default/web, Service default/never-good]
