events:
  Ingress other/web:
    - reason: Conflict
      note: "the TLS of shop.example.com is ignored: the older Ingress shop/web has it"
    - reason: Conflict
      note: "the path /a of shop.example.com is ignored: the older Ingress shop/web has it"
