kubernetes: {no-gateway: true, ingress-root-namespaces: [default], contour-config: {compression: {algorithm: disabled}}}
