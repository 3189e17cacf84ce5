delete: [EndpointSlice default/web-2, Service default/later]
