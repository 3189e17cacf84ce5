kubernetes: {ingress-external-names: true}
dns:
  api.example.com.: [192.0.2.2]
  local.example.com.: [127.0.0.1, "fe80::1", 192.0.2.3]
