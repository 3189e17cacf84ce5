# Edit this file while `steerway serve` runs: clients follow at once.
services:
  hello:
    # Try `python3 -m http.server 9001 --bind 127.0.0.1`. Envoy avoids the one that is not there.
    endpoints: [127.0.0.1:9001, 127.0.0.1:9002]

  # gRPC clients dial xds:///greeter.
  greeter:
    protocol: grpc
    endpoints: [127.0.0.1:50051]

proxies:
  # For an Envoy started from `steerway bootstrap envoy --proxy edge`.
  edge:
    listeners:
      - address: 127.0.0.1:8080
        routes:
          - match: {path_prefix: /helloworld.Greeter/}
            to: greeter
          - to: hello
