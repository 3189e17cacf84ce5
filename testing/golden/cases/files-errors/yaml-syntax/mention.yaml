services:
  alias: {routes: [{to: unknown}]}
