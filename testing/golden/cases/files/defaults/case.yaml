in_full: true
