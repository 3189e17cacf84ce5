# Each syntax error ends its file, and unknown names are then not reported.
services: &all
  web: *all
