kubernetes: {no-ingress: true, gateway-image: "example.com/steerway:1", gateway-servers: ["a.example.com:18000"]}
