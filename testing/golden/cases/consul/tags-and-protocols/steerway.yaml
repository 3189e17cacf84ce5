# Tags select instances, in any letter case, and most of those decide the protocol.
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - {match: {path: /all}, to: api.service.consul}
          - {match: {path: /tag}, to: V1.2.API.service.consul}
          - {match: {path: /tie}, to: tie.api.service.consul}
          - {match: {path: /tcp}, to: raw.api.service.consul}
          - {match: {path: /no-such-tag}, to: v3.api.service.consul}
