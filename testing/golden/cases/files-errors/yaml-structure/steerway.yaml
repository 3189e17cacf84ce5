# Errors of YAML after which reading goes on.
services:
  tagged: !custom {protocol: !env PROTOCOL}
  twice: {}
  twice: {protocol: smtp}
  keys: {protocol: http, protocol: grpc, [a]: b, ~: c}
  merge: {<<: text}
  merge-list: {<<: [{protocol: http}, [a]]}
  anchored: &bad {protocol: smtp}
  aliased: *bad
  unquoted:
    endpoints:
      - {[::1]: 80}
