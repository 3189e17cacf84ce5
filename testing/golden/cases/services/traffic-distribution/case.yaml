zones: [a]
