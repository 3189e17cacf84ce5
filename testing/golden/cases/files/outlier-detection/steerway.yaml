# `outlier_detection`, alone and beside a health check.
services:
  enabled: {outlier_detection: true}
  disabled: {outlier_detection: false}
  tuned:
    outlier_detection: {consecutive_failures: 7, failure_percent: 50, interval: 1s, ejection_time: 1m, max_ejected_percent: 70}
  few-ejected: {outlier_detection: {max_ejected_percent: 10}}
  checked: {outlier_detection: {}, health_check: true}
proxies:
  edge:
    listeners:
      - address: 0.0.0.0:80
        routes: [{to: {enabled: 1, disabled: 1, tuned: 1, few-ejected: 1, checked: 1}, mirror: enabled}]
