kubernetes: {ingress-shared-hosts: true}
