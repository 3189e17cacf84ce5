kubernetes: {ingress-bind: ["::"]}
