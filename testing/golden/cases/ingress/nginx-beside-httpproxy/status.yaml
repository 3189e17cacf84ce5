status:
  HTTPProxy default/shop:
    conditions:
      Valid: True Valid
      Valid message: Valid HTTPProxy
    currentStatus: valid
    description: Valid HTTPProxy
