all_views: true
dns: {web.example.com: [10.0.0.1]}
