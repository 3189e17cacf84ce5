kubernetes: {ingress-class: edge, ingress-address: [192.0.2.1, edge.example.com]}
