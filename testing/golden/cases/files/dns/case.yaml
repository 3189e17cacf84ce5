dns:
  web.example.com: [10.0.0.1, 10.0.0.2, "2001:db8::1"]
  empty.example.com: []
  localhost: [127.0.0.1]
