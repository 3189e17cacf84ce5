# A line that may hold a key or a token is not quoted.
services:
  pem: {protocol: "-----BEGIN PRIVATE KEY-----"}
  base64: {protocol: AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA}
  inline: {inline_string: test}
  alias:
    routes: [{to: alias, match: {headers: {authorization: [Bearer test]}}}]
