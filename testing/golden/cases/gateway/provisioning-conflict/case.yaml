kubernetes: {no-ingress: true, gateway-image: "example.com/steerway:1", gateway-servers: ["steerway.example.com:18000"]}
