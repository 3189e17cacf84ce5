# DNS names as endpoints: several addresses, none, a failed lookup, and new answers.
services:
  web: {endpoints: [{address: Web.Example.com:80, weight: 2}, 10.0.0.1:80]}
  no-addresses: {endpoints: [empty.example.com:80]}
  failed: {endpoints: [failed.example.com:80]}
  partly-failed: {endpoints: [failed.example.com:80, 10.0.1.1:80]}
  local: {endpoints: [localhost:80]}
proxies:
  edge:
    listeners: [{address: "0.0.0.0:80", routes: [{to: web}]}]
