# A service's routes, which gRPC clients follow.
services:
  cart:
    protocol: grpc
    routes:
      - {match: {path: /shop.Cart/Get}, to: cart-next, timeout: 5s, retry: {attempts: 4, codes: [unavailable, internal], backoff: 50ms}}
      - {match: {path_prefix: /shop.Admin/}, to: {cart: 90, cart-next: 10, cart-ring: 0}, timeout: 0s}
      - {match: {path_below: /shop.Below}, to: cart-ring}
      - {match: {path_regex: "/shop.Cart/List.*", headers: {x-user: a, x-version: {regex: "v[12]"}}}, to: cart-next}
      - {match: {path: /shop.Cart/Put}, to: cart, retry: {attempts: 1, codes: [unavailable]}}
  cart-next: {protocol: grpc}
  cart-ring: {protocol: grpc, balancer: ring_hash, hash_header: x-user}
  alias: {routes: [{to: cart-next}]}
