dns: {api.example.com.: [10.0.0.1]}
