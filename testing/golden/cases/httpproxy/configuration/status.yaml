status:
  ExtensionService default/services:
    conditions:
      Valid: True Valid
      Valid message: Valid ExtensionService
  HTTPProxy default/fallback:
    conditions:
      Valid: True Valid
      Valid message: Valid HTTPProxy
    currentStatus: valid
    description: Valid HTTPProxy
  HTTPProxy default/mutual:
    conditions:
      Valid: True Valid
      Valid message: Valid HTTPProxy
    currentStatus: valid
    description: Valid HTTPProxy
