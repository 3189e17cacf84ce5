# The operator's guard holds for every Ingress.
proxies:
  ingress:
    access_log: false
    defaults: {max_request_body: 1MiB}
