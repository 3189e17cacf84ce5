# Regexes that RE2 would refuse, or read in another way.
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - {respond: 200, match: {path_regex: ''}}
          - {respond: 200, match: {path_regex: '(?=a)'}}
          - {respond: 200, match: {path_regex: '(a)\1'}}
          - {respond: 200, match: {path_regex: '(?x)a'}}
          - {respond: 200, match: {path_regex: '(?P<a.b>c)'}}
          - {respond: 200, match: {path_regex: '[--a]'}}
          - {respond: 200, match: {path_regex: '\pL'}}
          - {respond: 200, match: {path_regex: 'é'}}
          - {respond: 200, match: {path_regex: '\u0041'}}
          - {respond: 200, match: {path_regex: '\<a'}}
          - {respond: 200, match: {path_regex: 'a**'}}
          - {respond: 200, match: {path_regex: '(a{100}){11}'}}
          - {respond: 200, match: {path_regex: '[a[b]]'}}
          - {respond: 200, match: {path_regex: '[a&&b]'}}
          - {respond: 200, match: {path_regex: '(abcdefghijklmnopqrstuvwxyz){1000}'}}
