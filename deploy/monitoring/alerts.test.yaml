# For `promtool test rules`. Each case has a time at which its alert is quiet, and one at which it fires.
rule_files: [alerts.yaml]
tests:
  - name: SteerwayReplicaDown
    interval: 1m
    input_series:
      - series: up{job="xds", instance="a"}
        values: 1x4 0x60
      - series: steerway_services{job="xds", instance="a"}
        values: 3x4 stale
      - series: up{job="xds", instance="b"}
        values: 1x60
      - series: steerway_services{job="xds", instance="b"}
        values: 3x60
      - series: up{job="other", instance="c"}
        values: 0x60
    alert_rule_test:
      - {alertname: SteerwayReplicaDown, eval_time: 6m}
      - alertname: SteerwayReplicaDown
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, job: xds, instance: a}
            exp_annotations:
              summary: The replica a does not answer. Run `steerway doctor`.

  - name: SteerwaySourceStale
    interval: 1m
    input_series:
      - series: steerway_source_age_seconds{job="xds", instance="a", source="files"}
        values: 0 60 0 0+60x10
      - series: steerway_source_age_seconds{job="xds", instance="a", source="consul"}
        values: 0x15
    alert_rule_test:
      - {alertname: SteerwaySourceStale, eval_time: 1m}
      - alertname: SteerwaySourceStale
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: xds, instance: a, source: files}
            exp_annotations:
              summary: a takes no changes from files. Run `steerway status`.

  - name: SteerwaySourceFaults
    interval: 1m
    input_series:
      - series: steerway_source_faults{job="xds", instance="a", source="kubernetes"}
        values: 2x30
      - series: steerway_source_faults{job="xds", instance="b", source="kubernetes"}
        values: 2x30
      - series: steerway_source_faults{job="xds", instance="a", source="files"}
        values: 0x30
    alert_rule_test:
      - {alertname: SteerwaySourceFaults, eval_time: 10m}
      - alertname: SteerwaySourceFaults
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: xds, source: kubernetes}
            exp_annotations:
              summary: Some objects of kubernetes have errors. Run `steerway status`.

  - name: SteerwayReplicasDiverged
    interval: 1m
    input_series:
      - series: steerway_peers_diverged{job="xds", instance="a"}
        values: 1 1 0x5 2x20
      - series: steerway_peers_diverged{job="xds", instance="b"}
        values: 1 1 0x5 1x20
    alert_rule_test:
      - {alertname: SteerwayReplicasDiverged, eval_time: 6m}
      - alertname: SteerwayReplicasDiverged
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: xds}
            exp_annotations:
              summary: The replicas serve different states. Run `steerway get TYPE --server A --diff B`.

  - name: SteerwayStreamsRefused
    interval: 1m
    input_series:
      - series: steerway_xds_refusals_total{job="xds", instance="a", reason="full"}
        values: 0 0+5x30
      - series: steerway_xds_refusals_total{job="xds", instance="a", reason="identity"}
        values: 0x11 1x20
    alert_rule_test:
      - {alertname: SteerwayStreamsRefused, eval_time: 8m}
      - alertname: SteerwayStreamsRefused
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: xds, reason: full}
            exp_annotations:
              summary: Clients keep being refused (full). Run `steerway doctor` with their flags.

  - name: SteerwayCertificateExpiring
    interval: 1m
    input_series:
      - series: steerway_certificate_expiry_timestamp_seconds{job="xds", instance="a", file="cert"}
        values: 606000x60
      - series: steerway_certificate_expiry_timestamp_seconds{job="xds", instance="a", file="ca"}
        values: 31536000x60
    alert_rule_test:
      - {alertname: SteerwayCertificateExpiring, eval_time: 19m}
      - alertname: SteerwayCertificateExpiring
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, job: xds, instance: a, file: cert}
            exp_annotations:
              summary: The cert of a has less than a week left. Renew it.

  - name: SteerwayMeshCertificateNotRenewed
    interval: 1m
    input_series:
      - series: steerway_agent_mesh_certificate_expiry_timestamp_seconds{job="pods", instance="a"}
        values: 22800x60
      - series: steerway_agent_mesh_certificate_expiry_timestamp_seconds{job="pods", instance="b"}
        values: 86400x60
    alert_rule_test:
      - {alertname: SteerwayMeshCertificateNotRenewed, eval_time: 19m}
      - alertname: SteerwayMeshCertificateNotRenewed
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, job: pods, instance: a}
            exp_annotations:
              summary: The mesh's certificate of a is not being renewed. Its /ready says why.

  - name: SteerwayClientsRejecting
    interval: 1m
    input_series:
      - series: steerway_clients{job="xds", instance="a", state="rejecting"}
        values: 0 1 0x3 2x10
      - series: steerway_clients{job="xds", instance="b", state="rejecting"}
        values: 0x5 1x10
      - series: steerway_clients{job="xds", instance="a", state="in_step"}
        values: 50x15
    alert_rule_test:
      - {alertname: SteerwayClientsRejecting, eval_time: 3m}
      - alertname: SteerwayClientsRejecting
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: xds}
            exp_annotations:
              summary: Clients reject their configuration (3 of them). Run `steerway status`.

  - name: SteerwayClientsBehind
    interval: 1m
    input_series:
      - series: steerway_clients_longest_behind_seconds{job="xds", instance="a"}
        values: 2x5 30+60x10
    alert_rule_test:
      - {alertname: SteerwayClientsBehind, eval_time: 5m}
      - alertname: SteerwayClientsBehind
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job: xds}
            exp_annotations:
              summary: A client has stopped acknowledging. Run `steerway status`.

  - name: SteerwayChangesSlow
    interval: 1m
    input_series:
      - series: steerway_xds_change_to_ack_seconds_bucket{job="xds", instance="a", le="1.0"}
        values: 0+100x20 2090+90x30
      - series: steerway_xds_change_to_ack_seconds_bucket{job="xds", instance="a", le="10.0"}
        values: 0+100x51
      - series: steerway_xds_change_to_ack_seconds_bucket{job="xds", instance="a", le="+Inf"}
        values: 0+100x51
    alert_rule_test:
      - {alertname: SteerwayChangesSlow, eval_time: 20m}
      - alertname: SteerwayChangesSlow
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, job: xds}
            exp_annotations:
              summary: Changes take more than 5 s to be accepted. Run `steerway status --wait 5s`.

  - name: SteerwayAgentWithoutServer
    interval: 1m
    input_series:
      - series: steerway_agent_streams{job="xds", instance="a"}
        values: 1x15
      - series: steerway_agent_streams_served{job="xds", instance="a"}
        values: 1 0 1x3 0x10
      - series: steerway_agent_streams{job="xds", instance="idle"}
        values: 0x15
      - series: steerway_agent_streams_served{job="xds", instance="idle"}
        values: 0x15
    alert_rule_test:
      - {alertname: SteerwayAgentWithoutServer, eval_time: 3m}
      - alertname: SteerwayAgentWithoutServer
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: xds, instance: a}
            exp_annotations:
              summary: The agent a has a client that no server serves. Run `steerway doctor` there.

  - name: SteerwayAgentTlsFailing
    interval: 1m
    input_series:
      - series: steerway_agent_connect_failures_total{job="xds", instance="a", reason="tls"}
        values: 0x5 1x10
      - series: steerway_agent_connect_failures_total{job="xds", instance="a", reason="unreachable"}
        values: 0+1x15
    alert_rule_test:
      - {alertname: SteerwayAgentTlsFailing, eval_time: 5m}
      - alertname: SteerwayAgentTlsFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job: xds, instance: a, reason: tls}
            exp_annotations:
              summary: The agent a fails at TLS with a server. Run `steerway doctor` there.

  - name: SteerwayAgentCacheFailing
    interval: 1m
    input_series:
      - series: steerway_agent_cache_write_failures_total{job="xds", instance="a"}
        values: 0 1x14 1+60x20
    alert_rule_test:
      - {alertname: SteerwayAgentCacheFailing, eval_time: 12m}
      - alertname: SteerwayAgentCacheFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, job: xds, instance: a}
            exp_annotations:
              summary: The agent a cannot write its cache. Its log says why.

  - name: SteerwayServiceWithoutEndpoints
    interval: 1m
    input_series:
      - series: envoy_cluster_upstream_cx_total{job="edge", instance="a", envoy_cluster_name="steerway_xds"}
        values: 1x40
      - series: envoy_cluster_upstream_cx_none_healthy{job="edge", instance="a", envoy_cluster_name="web"}
        values: 0x4 60+60x30
      - series: envoy_cluster_membership_healthy{job="edge", instance="a", envoy_cluster_name="web"}
        values: 2x4 0x30
      - series: envoy_cluster_upstream_cx_none_healthy{job="edge", instance="a", envoy_cluster_name="new"}
        values: _x4 60+60x30
      - series: envoy_cluster_upstream_cx_none_healthy{job="edge", instance="a", envoy_cluster_name="recovered"}
        values: 0x4 60x30
      - series: envoy_cluster_membership_healthy{job="edge", instance="a", envoy_cluster_name="recovered"}
        values: 2x4 0 2x30
      - series: envoy_cluster_upstream_cx_none_healthy{job="edge", instance="a", envoy_cluster_name="idle"}
        values: 0x40
      - series: envoy_cluster_membership_healthy{job="edge", instance="a", envoy_cluster_name="idle"}
        values: 0x40
      - series: envoy_cluster_upstream_cx_none_healthy{job="edge", instance="b", envoy_cluster_name="not_ours"}
        values: 0+60x40
      - series: envoy_cluster_membership_healthy{job="edge", instance="b", envoy_cluster_name="not_ours"}
        values: 0x40
    alert_rule_test:
      - {alertname: SteerwayServiceWithoutEndpoints, eval_time: 6m}
      - alertname: SteerwayServiceWithoutEndpoints
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, job: edge, envoy_cluster_name: web}
            exp_annotations:
              summary: web is called, but has no healthy endpoint. Run `steerway explain` for it.
          - exp_labels: {severity: critical, job: edge, envoy_cluster_name: new}
            exp_annotations:
              summary: new is called, but has no healthy endpoint. Run `steerway explain` for it.

  - name: SteerwayServiceFailing
    interval: 1m
    input_series:
      - series: envoy_cluster_upstream_cx_total{job="edge", instance="a", envoy_cluster_name="steerway_xds"}
        values: 1x40
      - series: envoy_cluster_upstream_rq_xx{job="edge", instance="a", envoy_cluster_name="web", envoy_response_code_class="2"}
        values: 0+90x40
      - series: envoy_cluster_upstream_rq_xx{job="edge", instance="a", envoy_cluster_name="web", envoy_response_code_class="5"}
        values: 0+10x40
      - series: envoy_cluster_upstream_rq_xx{job="edge", instance="a", envoy_cluster_name="api", envoy_response_code_class="4"}
        values: 0+99x40
      - series: envoy_cluster_upstream_rq_xx{job="edge", instance="a", envoy_cluster_name="api", envoy_response_code_class="5"}
        values: 0+1x40
      - series: envoy_cluster_upstream_rq_xx{job="edge", instance="a", envoy_cluster_name="failed_once", envoy_response_code_class="5"}
        values: 0x4 1x35
      - series: envoy_cluster_upstream_rq_xx{job="edge", instance="a", envoy_cluster_name="web/mirror", envoy_response_code_class="5"}
        values: 0+10x40
      - series: envoy_cluster_upstream_rq_xx{job="edge", instance="b", envoy_cluster_name="not_ours", envoy_response_code_class="5"}
        values: 0+10x40
    alert_rule_test:
      - {alertname: SteerwayServiceFailing, eval_time: 9m}
      - alertname: SteerwayServiceFailing
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical, job: edge, envoy_cluster_name: web}
            exp_annotations:
              summary: 10% of the requests to web end in a 5xx.

  - name: SteerwayServiceSlow
    interval: 1m
    input_series:
      - series: envoy_cluster_upstream_cx_total{job="edge", instance="a", envoy_cluster_name="steerway_xds"}
        values: 1x40
      - series: envoy_cluster_upstream_rq_time_bucket{job="edge", instance="a", envoy_cluster_name="web", le="2500"}
        values: 0+95x40
      - series: envoy_cluster_upstream_rq_time_bucket{job="edge", instance="a", envoy_cluster_name="web", le="5000"}
        values: 0+100x40
      - series: envoy_cluster_upstream_rq_time_bucket{job="edge", instance="a", envoy_cluster_name="web", le="+Inf"}
        values: 0+100x40
      - series: envoy_cluster_upstream_rq_time_bucket{job="edge", instance="a", envoy_cluster_name="api", le="2500"}
        values: 0+995x40
      - series: envoy_cluster_upstream_rq_time_bucket{job="edge", instance="a", envoy_cluster_name="api", le="5000"}
        values: 0+1000x40
      - series: envoy_cluster_upstream_rq_time_bucket{job="edge", instance="a", envoy_cluster_name="api", le="+Inf"}
        values: 0+1000x40
    alert_rule_test:
      - {alertname: SteerwayServiceSlow, eval_time: 14m}
      - alertname: SteerwayServiceSlow
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: edge, envoy_cluster_name: web}
            exp_annotations:
              summary: More than 1% of the requests to web take over 2.5 s.

  - name: SteerwayRolloutHalted
    interval: 1m
    input_series:
      - series: steerway_rollout_halted{job="xds", instance="a", proxy="ingress", tenant="shop"}
        values: 0x2 1x10
      - series: steerway_rollout_halted{job="xds", instance="b", proxy="ingress", tenant="shop"}
        values: 0x2 1x10
      - series: steerway_rollout_halted{job="xds", instance="a", proxy="ingress", tenant="blog"}
        values: 0x13
    alert_rule_test:
      - {alertname: SteerwayRolloutHalted, eval_time: 2m}
      - alertname: SteerwayRolloutHalted
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: warning, job: xds, proxy: ingress, tenant: shop}
            exp_annotations:
              summary: A change of ingress has halted. `steerway status` has the figures, and the file or object.

  - name: SteerwayRolloutNotStored
    interval: 1m
    input_series:
      - series: steerway_rollout_states_not_stored{job="xds", instance="a"}
        values: 1 0 1x10
    alert_rule_test:
      - {alertname: SteerwayRolloutNotStored, eval_time: 4m}
      - alertname: SteerwayRolloutNotStored
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, job: xds, instance: a}
            exp_annotations:
              summary: a cannot store the state of a rollout. Run `steerway status`.
