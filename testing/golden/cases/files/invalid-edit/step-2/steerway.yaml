services:
  web: {endpoints: [10.0.0.2:80]}
  added: {protocol: smtp}
