services:
  added: {}
