services:
  web:
    protocol: http
    zone: a
