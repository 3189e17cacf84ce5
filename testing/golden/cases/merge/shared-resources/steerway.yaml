# Shared resources go to every proxy, but those with a key only to a Gateway that the files name.
proxies:
  default/named: {}
resources:
  - {"@type": type.googleapis.com/envoy.service.runtime.v3.Runtime, name: runtime}
  - "@type": type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.Secret
    name: key
    tls_certificate: {private_key: {inline_string: test}}
