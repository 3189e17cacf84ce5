kubernetes: {no-ingress: true, gateway-controller: example.com/edge, gateway-bind: [0.0.0.0, "::"]}
