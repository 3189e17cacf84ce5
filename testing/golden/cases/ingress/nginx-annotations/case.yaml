kubernetes: {ingress-class: nginx}
