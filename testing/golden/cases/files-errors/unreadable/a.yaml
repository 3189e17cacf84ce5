# A file that is not UTF-8, beside which unknown names are not reported.
services:
  alias: {routes: [{to: unknown}]}
