services:
  checkout: {protocol: grpc, authorization: {allow: [{identities: ["*"]}]}}
