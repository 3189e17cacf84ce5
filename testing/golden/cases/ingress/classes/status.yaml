status:
  Ingress default/by-annotation: {loadBalancer: {ingress: [{ip: 192.0.2.1}, {hostname: edge.example.com}]}}
  Ingress default/by-contour: {loadBalancer: {ingress: [{ip: 192.0.2.1}, {hostname: edge.example.com}]}}
  Ingress default/by-default: {loadBalancer: {ingress: [{ip: 192.0.2.1}, {hostname: edge.example.com}]}}
  Ingress default/by-field: {loadBalancer: {ingress: [{ip: 192.0.2.1}, {hostname: edge.example.com}]}}
--- # step 2
status:
  Ingress default/by-default: {loadBalancer: {ingress: []}}
