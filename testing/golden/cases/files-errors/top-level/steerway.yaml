# The top level's keys and types.
version: 2
servces: {}
completely_unknown: 1
services: [web]
proxies: edge
resources: {}
version_info: [anything]
---
version: {}
services:
proxies:
resources:
---
- a list
---
text
