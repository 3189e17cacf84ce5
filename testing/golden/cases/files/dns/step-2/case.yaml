dns: {web.example.com: [10.0.0.3], failed.example.com: [10.0.1.2]}
