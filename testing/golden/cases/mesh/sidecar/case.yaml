kubernetes: {mesh: true}
members:
  - {pod: default/web, destinations: ["10.96.0.1:80", "10.96.0.2:5432", "10.244.0.2:8080", "10.244.9.9:80"]}
  - {pod: default/cart}
