services:
  web: {}
  ? abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-a
  : {}
  priorities:
    endpoints:
      - {address: 10.0.0.0:80, priority: 0}
      - {address: 10.0.0.1:80, priority: 1}
      - {address: 10.0.0.2:80, priority: 2}
      - {address: 10.0.0.3:80, priority: 3}
      - {address: 10.0.0.4:80, priority: 4}
      - {address: 10.0.0.5:80, priority: 5}
      - {address: 10.0.0.6:80, priority: 6}
      - {address: 10.0.0.7:80, priority: 7}
      - {address: 10.0.0.8:80, priority: 8}
      - {address: 10.0.0.9:80, priority: 9}
      - {address: 10.0.0.10:80, priority: 10}
      - {address: 10.0.0.11:80, priority: 11}
      - {address: 10.0.0.12:80, priority: 12}
      - {address: 10.0.0.13:80, priority: 13}
      - {address: 10.0.0.14:80, priority: 14}
      - {address: 10.0.0.15:80, priority: 15}
      - {address: 10.0.0.16:80, priority: 16}
      - {address: 10.0.0.17:80, priority: 17}
      - {address: 10.0.0.18:80, priority: 18}
      - {address: 10.0.0.19:80, priority: 19}
      - {address: 10.0.0.20:80, priority: 20}
      - {address: 10.0.0.21:80, priority: 21}
      - {address: 10.0.0.22:80, priority: 22}
      - {address: 10.0.0.23:80, priority: 23}
      - {address: 10.0.0.24:80, priority: 24}
      - {address: 10.0.0.25:80, priority: 25}
      - {address: 10.0.0.26:80, priority: 26}
      - {address: 10.0.0.27:80, priority: 27}
      - {address: 10.0.0.28:80, priority: 28}
      - {address: 10.0.0.29:80, priority: 29}
      - {address: 10.0.0.30:80, priority: 30}
      - {address: 10.0.0.31:80, priority: 31}
      - {address: 10.0.0.32:80, priority: 32}
      - {address: 10.0.0.33:80, priority: 33}
      - {address: 10.0.0.34:80, priority: 34}
      - {address: 10.0.0.35:80, priority: 35}
      - {address: 10.0.0.36:80, priority: 36}
      - {address: 10.0.0.37:80, priority: 37}
      - {address: 10.0.0.38:80, priority: 38}
      - {address: 10.0.0.39:80, priority: 39}
      - {address: 10.0.0.40:80, priority: 40}
      - {address: 10.0.0.41:80, priority: 41}
      - {address: 10.0.0.42:80, priority: 42}
      - {address: 10.0.0.43:80, priority: 43}
      - {address: 10.0.0.44:80, priority: 44}
      - {address: 10.0.0.45:80, priority: 45}
      - {address: 10.0.0.46:80, priority: 46}
      - {address: 10.0.0.47:80, priority: 47}
      - {address: 10.0.0.48:80, priority: 48}
      - {address: 10.0.0.49:80, priority: 49}
      - {address: 10.0.0.50:80, priority: 50}
      - {address: 10.0.0.51:80, priority: 51}
      - {address: 10.0.0.52:80, priority: 52}
      - {address: 10.0.0.53:80, priority: 53}
      - {address: 10.0.0.54:80, priority: 54}
      - {address: 10.0.0.55:80, priority: 55}
      - {address: 10.0.0.56:80, priority: 56}
      - {address: 10.0.0.57:80, priority: 57}
      - {address: 10.0.0.58:80, priority: 58}
      - {address: 10.0.0.59:80, priority: 59}
      - {address: 10.0.0.60:80, priority: 60}
      - {address: 10.0.0.61:80, priority: 61}
      - {address: 10.0.0.62:80, priority: 62}
      - {address: 10.0.0.63:80, priority: 63}
      - {address: 10.0.0.64:80, priority: 64}
      - {address: 10.0.0.65:80, priority: 65}
      - {address: 10.0.0.66:80, priority: 66}
      - {address: 10.0.0.67:80, priority: 67}
      - {address: 10.0.0.68:80, priority: 68}
      - {address: 10.0.0.69:80, priority: 69}
      - {address: 10.0.0.70:80, priority: 70}
      - {address: 10.0.0.71:80, priority: 71}
      - {address: 10.0.0.72:80, priority: 72}
      - {address: 10.0.0.73:80, priority: 73}
      - {address: 10.0.0.74:80, priority: 74}
      - {address: 10.0.0.75:80, priority: 75}
      - {address: 10.0.0.76:80, priority: 76}
      - {address: 10.0.0.77:80, priority: 77}
      - {address: 10.0.0.78:80, priority: 78}
      - {address: 10.0.0.79:80, priority: 79}
      - {address: 10.0.0.80:80, priority: 80}
      - {address: 10.0.0.81:80, priority: 81}
      - {address: 10.0.0.82:80, priority: 82}
      - {address: 10.0.0.83:80, priority: 83}
      - {address: 10.0.0.84:80, priority: 84}
      - {address: 10.0.0.85:80, priority: 85}
      - {address: 10.0.0.86:80, priority: 86}
      - {address: 10.0.0.87:80, priority: 87}
      - {address: 10.0.0.88:80, priority: 88}
      - {address: 10.0.0.89:80, priority: 89}
      - {address: 10.0.0.90:80, priority: 90}
      - {address: 10.0.0.91:80, priority: 91}
      - {address: 10.0.0.92:80, priority: 92}
      - {address: 10.0.0.93:80, priority: 93}
      - {address: 10.0.0.94:80, priority: 94}
      - {address: 10.0.0.95:80, priority: 95}
      - {address: 10.0.0.96:80, priority: 96}
      - {address: 10.0.0.97:80, priority: 97}
      - {address: 10.0.0.98:80, priority: 98}
      - {address: 10.0.0.99:80, priority: 99}
      - {address: 10.0.0.100:80, priority: 100}
      - {address: 10.0.0.101:80, priority: 101}
      - {address: 10.0.0.102:80, priority: 102}
      - {address: 10.0.0.103:80, priority: 103}
      - {address: 10.0.0.104:80, priority: 104}
      - {address: 10.0.0.105:80, priority: 105}
      - {address: 10.0.0.106:80, priority: 106}
      - {address: 10.0.0.107:80, priority: 107}
      - {address: 10.0.0.108:80, priority: 108}
      - {address: 10.0.0.109:80, priority: 109}
      - {address: 10.0.0.110:80, priority: 110}
      - {address: 10.0.0.111:80, priority: 111}
      - {address: 10.0.0.112:80, priority: 112}
      - {address: 10.0.0.113:80, priority: 113}
      - {address: 10.0.0.114:80, priority: 114}
      - {address: 10.0.0.115:80, priority: 115}
      - {address: 10.0.0.116:80, priority: 116}
      - {address: 10.0.0.117:80, priority: 117}
      - {address: 10.0.0.118:80, priority: 118}
      - {address: 10.0.0.119:80, priority: 119}
      - {address: 10.0.0.120:80, priority: 120}
      - {address: 10.0.0.121:80, priority: 121}
      - {address: 10.0.0.122:80, priority: 122}
      - {address: 10.0.0.123:80, priority: 123}
      - {address: 10.0.0.124:80, priority: 124}
      - {address: 10.0.0.125:80, priority: 125}
      - {address: 10.0.0.126:80, priority: 126}
      - {address: 10.0.0.127:80, priority: 127}
      - {address: 10.0.0.128:80, priority: 128}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes:
          - to: web
            request_headers:
              remove: [a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a, a]
            response_headers:
              remove: [abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-a]
              set:
                x-long: &long abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-abcdefg-a
            match:
              path_regex: *long
              query:
                ? *long
                : a
