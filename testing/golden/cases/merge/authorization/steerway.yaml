# The files add to a ServicePolicy's rules, and never drop them.
services:
  added.default.svc.cluster.local:80: {authorization: {deny: [{ips: [10.9.0.0/16]}]}}
  differing.default.svc.cluster.local:80: {authorization: {allow: [{ips: [192.0.2.0/24]}]}}
  replaced.default.svc.cluster.local:80: {endpoints: [192.0.2.1:80]}
  deleted.default.svc.cluster.local:80: {max_requests: 5}
  open: {endpoints: [192.0.2.2:80]}
  either: {failover: [open, replaced.default.svc.cluster.local:80]}
