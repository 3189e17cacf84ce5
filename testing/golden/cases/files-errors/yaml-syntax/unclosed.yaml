services:
  first: {protocol: smtp}
---
services: {web: {endpoints: [10.0.0.1:80}
