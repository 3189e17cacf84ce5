# Prometheus alert rules for `steerway serve`, `steerway agent` and their Envoys. They need no particular job name.
# Each alert has a paragraph under its name in docs/troubleshooting.md, and a case in alerts.test.yaml.
groups:
  - name: steerway-replicas
    rules:
      - alert: SteerwayReplicaDown
        expr: up == 0 and on (job, instance) last_over_time(steerway_services[1d])
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The replica {{ $labels.instance }} does not answer. Run `steerway doctor`.

      - alert: SteerwaySourceStale
        expr: steerway_source_age_seconds > 120
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} takes no changes from {{ $labels.source }}. Run `steerway status`."

      - alert: SteerwaySourceFaults
        expr: max by (job, source) (steerway_source_faults) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Some objects of {{ $labels.source }} have errors. Run `steerway status`.

      - alert: SteerwayReplicasDiverged
        expr: max by (job) (steerway_peers_diverged) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The replicas serve different states. Run `steerway get TYPE --server A --diff B`.

      - alert: SteerwayStreamsRefused
        # The range is shorter than `for`, so that a single refusal does not fire the alert.
        expr: sum by (job, reason) (rate(steerway_xds_refusals_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Clients keep being refused ({{ $labels.reason }}). Run `steerway doctor` with their flags.

      - alert: SteerwayCertificateExpiring
        expr: steerway_certificate_expiry_timestamp_seconds - time() < 7 * 86400
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.file }} of {{ $labels.instance }} has less than a week left. Renew it.
      - alert: SteerwayMeshCertificateNotRenewed
        expr: steerway_agent_mesh_certificate_expiry_timestamp_seconds - time() < 6 * 3600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The mesh's certificate of {{ $labels.instance }} is not being renewed. Its /ready says why.

  - name: steerway-clients
    rules:
      - alert: SteerwayClientsRejecting
        expr: sum by (job) (steerway_clients{state="rejecting"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Clients reject their configuration ({{ $value }} of them). Run `steerway status`.

      - alert: SteerwayClientsBehind
        expr: max by (job) (steerway_clients_longest_behind_seconds) > 60
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A client has stopped acknowledging. Run `steerway status`.

      - alert: SteerwayChangesSlow
        expr: histogram_quantile(0.99, sum by (job, le) (rate(steerway_xds_change_to_ack_seconds_bucket[5m]))) > 5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Changes take more than 5 s to be accepted. Run `steerway status --wait 5s`.

      - alert: SteerwayRolloutHalted
        expr: max by (job, proxy, tenant) (steerway_rollout_halted) > 0
        labels: {severity: warning}
        annotations:
          summary: A change of {{ $labels.proxy }} has halted. `steerway status` has the figures, and the file or object.

      - alert: SteerwayRolloutNotStored
        expr: steerway_rollout_states_not_stored > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot store the state of a rollout. Run `steerway status`."

  - name: steerway-agents
    rules:
      - alert: SteerwayAgentWithoutServer
        expr: steerway_agent_streams > steerway_agent_streams_served
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The agent {{ $labels.instance }} has a client that no server serves. Run `steerway doctor` there.

      - alert: SteerwayAgentTlsFailing
        expr: increase(steerway_agent_connect_failures_total{reason="tls"}[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: The agent {{ $labels.instance }} fails at TLS with a server. Run `steerway doctor` there.

      - alert: SteerwayAgentCacheFailing
        expr: increase(steerway_agent_cache_write_failures_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The agent {{ $labels.instance }} cannot write its cache. Its log says why.

  # Only an Envoy with the cluster steerway_xds is ours, and a job may have others too.
  - name: steerway-services
    rules:
      - alert: SteerwayServiceWithoutEndpoints
        # With `usedonly`, a service that has never had an endpoint lacks the gauge.
        expr: |
          sum by (job, envoy_cluster_name) (
            rate(envoy_cluster_upstream_cx_none_healthy{envoy_cluster_name!~"steerway_xds|.*/mirror"}[5m])
            and on (job, instance) envoy_cluster_upstream_cx_total{envoy_cluster_name="steerway_xds"}
            unless envoy_cluster_membership_healthy > 0
          ) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.envoy_cluster_name }} is called, but has no healthy endpoint. Run `steerway explain` for it."

      - alert: SteerwayServiceFailing
        # Unlike upstream_rq_total, upstream_rq_xx has Envoy's own 503s and 504s, and counts a retried request once.
        expr: |
          sum by (job, envoy_cluster_name) (
            rate(envoy_cluster_upstream_rq_xx{envoy_response_code_class="5", envoy_cluster_name!~"steerway_xds|.*/mirror"}[5m])
            and on (job, instance) envoy_cluster_upstream_cx_total{envoy_cluster_name="steerway_xds"}
          )
          / sum by (job, envoy_cluster_name) (rate(envoy_cluster_upstream_rq_xx[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the requests to {{ $labels.envoy_cluster_name }} end in a 5xx."

      - alert: SteerwayServiceSlow
        # Envoy's histograms are in milliseconds.
        expr: |
          histogram_quantile(0.99, sum by (job, envoy_cluster_name, le) (
            rate(envoy_cluster_upstream_rq_time_bucket{envoy_cluster_name!~"steerway_xds|.*/mirror"}[5m])
            and on (job, instance) envoy_cluster_upstream_cx_total{envoy_cluster_name="steerway_xds"}
          )) > 2500
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: More than 1% of the requests to {{ $labels.envoy_cluster_name }} take over 2.5 s.
