apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ipFamilies: [IPv4, IPv6], ports: [{port: 80}]}
