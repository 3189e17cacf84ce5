--- # step 2
status:
  Ingress default/web: {loadBalancer: {ingress: [{ip: 192.0.2.1}, {hostname: lb.example.com}, {ip: 192.0.2.2}]}}
--- # step 3
status:
  Ingress default/web: {loadBalancer: {ingress: [{ip: 10.96.0.1}]}}
