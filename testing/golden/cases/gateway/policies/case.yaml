kubernetes: {no-ingress: true}
show_ir: true
