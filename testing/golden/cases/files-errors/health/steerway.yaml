# `health_check` and `outlier_detection`.
services:
  words: {health_check: maybe, outlier_detection: ture}
  lists: {health_check: [], outlier_detection: []}
  outliers:
    outlier_detection: {consecutive_failures: 0, failure_percent: 100, interval: 0s, ejection_time: long, max_ejected_percent: 101, base: 1}
  check:
    health_check: {path: healthz, host: a b, interval: 0s, timeout: 2, healthy_threshold: 0, unhealthy_threshold: 1001, port: 80}
  service-for-http: {health_check: {service: shop.Cart, interval: never}}
  service-beside-path: {protocol: grpc, health_check: {service: "a\nb", path: /healthz}}
  host-without-path: {health_check: {host: example.com}}
  bad-host-without-path: {health_check: {host: a b}}
