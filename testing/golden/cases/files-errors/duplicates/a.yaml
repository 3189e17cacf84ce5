# A service or proxy that two files, or two documents, define.
services: {web: {}, api: {}}
proxies: {edge: {}}
---
services: {api: {}}
