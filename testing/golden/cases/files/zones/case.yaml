zones: [a, c]
