{{/* Takes a list of the root context and the component. */}}
{{- define "steerway.podMonitor" -}}
{{- $root := first . }}
{{- $component := last . }}
{{- $settings := $root.Values.metrics.podMonitor }}
{{- $paths := dict "admin" "/metrics" }}
{{- if ne $component "server" }}
{{- $_ := set $paths "envoy" "/envoy/metrics" }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "steerway.name" $root }}-{{ $component }}
  namespace: {{ $root.Release.Namespace | quote }}
  labels: {{ toJson (merge (include "steerway.selector" (list $root $component) | fromYaml) $settings.labels) }}
spec:
  {{- if eq $component "gateway" }}
  namespaceSelector: {{ toJson (ternary (dict "any" true) (dict "matchNames" $root.Values.namespaces) (empty $root.Values.namespaces)) }}
  selector:
    matchLabels: {app.kubernetes.io/managed-by: steerway}
    matchExpressions: [{key: steerway/gateway, operator: Exists}]
  podTargetLabels: [gateway.networking.k8s.io/gateway-name]
  {{- else }}
  selector:
    matchLabels: {{- include "steerway.selector" (list $root $component) | nindent 6 }}
  {{- end }}
  podMetricsEndpoints:
    {{- range $endpoint, $path := $paths }}
    - port: admin
      path: {{ $path }}
      {{- if eq $endpoint "envoy" }}
      params: {usedonly: ["true"]}
      {{- end }}
      {{- with $settings.interval }}
      interval: {{ . }}
      {{- end }}
      relabelings:
        # Two paths of one port would otherwise write the same `up` series.
        - {action: replace, targetLabel: endpoint, replacement: {{ $endpoint }}}
        {{- if eq $component "gateway" }}
        # Another installation's Gateways have the same labels.
        - action: keep
          sourceLabels: [__meta_kubernetes_pod_annotation_steerway_controller]
          regex: {{ regexQuoteMeta $root.Values.gateway.controllerName | quote }}
        {{- end }}
    {{- end }}
{{- end }}

{{/* After `helm upgrade --reuse-values` from an older chart, `metrics` is missing. */}}
{{- if eq (.Values.metrics).discovery "podMonitor" }}
{{- $hasServers := not .Values.externalServers.hosts }}
{{- if $hasServers }}
{{ include "steerway.podMonitor" (list . "server") }}
{{- end }}
{{- if .Values.ingress.enabled }}
{{ include "steerway.podMonitor" (list . "ingress") }}
{{- end }}
{{- if and $hasServers .Values.gateway.enabled }}
{{ include "steerway.podMonitor" (list . "gateway") }}
{{- end }}
{{- end }}
