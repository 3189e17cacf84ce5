# Rules that would allow or deny other calls than they seem to.
services:
  empty: {authorization: {}}
  rules:
    authorization:
      deny:
        - {}
        - {identities: []}
        - {identities: ["spiffe://*/cart", "two words"]}
        - {paths: [Pay, /shop.Checkout, /shop.Checkout/]}
        - {paths: [/shop.Checkout/Pay/, /shop/Checkout/Pay, /shop.Checkout/Pay/*]}
        - {identities: "spiffe://shop.test/cart,spiffe://shop.test/web"}
        - {ips: [10.0.0.0/33]}
        - {identity: spiffe://shop.test/cart}
  nothing:
    authorization:
  of-grpc: {protocol: grpc, authorization: {deny: [{paths: [/shop/Checkout/Pay, /Checkout]}]}}
  short: {authorization: {deny: [{identities: [shop/web]}]}}
