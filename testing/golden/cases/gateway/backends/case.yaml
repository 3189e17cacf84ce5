kubernetes: {no-ingress: true}
