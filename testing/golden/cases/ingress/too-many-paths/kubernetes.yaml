# A namespace may have 100 paths without a host.
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: steerway, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  rules:
    - http:
        paths:
          - {path: /000, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /001, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /002, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /003, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /004, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /005, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /006, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /007, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /008, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /009, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /010, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /011, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /012, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /013, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /014, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /015, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /016, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /017, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /018, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /019, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /020, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /021, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /022, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /023, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /024, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /025, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /026, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /027, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /028, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /029, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /030, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /031, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /032, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /033, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /034, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /035, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /036, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /037, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /038, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /039, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /040, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /041, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /042, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /043, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /044, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /045, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /046, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /047, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /048, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /049, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /050, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /051, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /052, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /053, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /054, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /055, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /056, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /057, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /058, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /059, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /060, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /061, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /062, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /063, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /064, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /065, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /066, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /067, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /068, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /069, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /070, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /071, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /072, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /073, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /074, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /075, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /076, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /077, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /078, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /079, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /080, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /081, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /082, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /083, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /084, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /085, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /086, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /087, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /088, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /089, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /090, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /091, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /092, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /093, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /094, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /095, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /096, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /097, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /098, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /099, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /100, pathType: Exact, backend: {service: {name: web, port: {number: 80}}}}
