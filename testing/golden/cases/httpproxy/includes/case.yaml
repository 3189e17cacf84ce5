kubernetes: {no-gateway: true, ingress-address: [192.0.2.1], contour-config: {compression: {algorithm: disabled}}}
