events:
  Ingress other/web:
    - reason: Conflict
      note: "the rules for shop.example.com are ignored: the host belongs to the namespace shop, by the older Ingress shop/older; use another host, or give `serve` --ingress-shared-hosts"
  Ingress shop/newer:
    - reason: Conflict
      note: "the default backend of shop.example.com is ignored: the older Ingress shop/older has it"
    - reason: Conflict
      note: "the path /a of shop.example.com is ignored: the older Ingress shop/older has it"
--- # step 2
events:
  Ingress shop/newer:
    - reason: Conflict
      note: "the default backend of shop.example.com is ignored: the older Ingress shop/older has it"
    - reason: Conflict
      note: "the path /a of shop.example.com is ignored: the older Ingress shop/older has it"
    - reason: Conflict
      note: "the rules for shop.example.com are ignored: the host belongs to the namespace other, by the older Ingress other/web; use another host, or give `serve` --ingress-shared-hosts"
