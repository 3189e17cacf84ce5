status:
  HTTPProxy default/child:
    conditions:
      Valid: True Valid
      Valid message: Valid HTTPProxy
    currentStatus: valid
    description: Valid HTTPProxy
    loadBalancer: {ingress: [{ip: 192.0.2.1}]}
  HTTPProxy default/root:
    conditions:
      Valid: False ErrorPresent
      Valid message: "At least one error present, see Errors for details"
      errors: ["IncludeError: IncludeNotFound: include default/absent not found: it does not exist, or has another class"]
    currentStatus: invalid
    description: "At least one error present, see Errors for details"
    loadBalancer: {ingress: [{ip: 192.0.2.1}]}
--- # step 3
status:
  HTTPProxy default/child:
    conditions:
      Valid: False ErrorPresent
      Valid message: "At least one error present, see Errors for details"
      errors: ["Orphaned: Orphaned: this HTTPProxy is not part of a delegation chain from a root HTTPProxy"]
    currentStatus: orphaned
    description: this HTTPProxy is not part of a delegation chain from a root HTTPProxy
    loadBalancer: {ingress: [{ip: 192.0.2.1}]}
  HTTPProxy default/root: (removed)
