kubernetes: {ingress-class: nginx, nginx-configmap: edge/controller}
