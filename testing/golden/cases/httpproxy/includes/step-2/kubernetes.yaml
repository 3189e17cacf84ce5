apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: child}
spec:
  routes: [{directResponsePolicy: {statusCode: 410}}]
