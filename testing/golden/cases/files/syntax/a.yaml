# Anchors, merge keys, several documents, JSON, and the lenient spellings of words.
version: 1
services:
  base: &base {protocol: HTTP2, max_requests: "10"}
  other: &other {max_requests: 20, balancer: Round-Robin}
  merged: {<<: [*base, *other], protocol: !!str grpc}
  same: *base
  words: {outlier_detection: "On", health_check: no}
---
---
services:
  8080: {}
  "caf\u00e9/v1:80": {}
