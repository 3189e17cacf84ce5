{{- define "steerway.name" -}}
{{ .Release.Name | trunc 50 | trimSuffix "-" }}
{{- end }}

{{/* The name of objects that are cluster-scoped, or in another namespace. */}}
{{- define "steerway.uniqueName" -}}
{{ include "steerway.name" . }}.{{ .Release.Namespace }}
{{- end }}

{{- define "steerway.host" -}}
{{ include "steerway.name" . }}.{{ .Release.Namespace }}.svc.{{ .Values.clusterDomain }}
{{- end }}

{{- define "steerway.grpcHost" -}}
{{ include "steerway.name" . }}-grpc.{{ .Release.Namespace }}.svc.{{ .Values.clusterDomain }}
{{- end }}

{{- define "steerway.anyAddress" -}}
{{ ternary "[::]" "0.0.0.0" .Values.ipv6 }}
{{- end }}

{{- define "steerway.proxyIdentity" -}}
{{ .Values.tls.proxyIdentity | default (printf "%s-ingress.%s" (include "steerway.name" .) .Release.Namespace) }}
{{- end }}

{{- define "steerway.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "steerway.ingressClasses" -}}
{{ prepend (.Values.ingress.extraClasses | default list) .Values.ingress.className | uniq | join "," }}
{{- end }}

{{/* The name of the ConfigMap with Contour's configuration, if there is one. */}}
{{- define "steerway.contourConfigMap" -}}
{{- $ingress := .Values.ingress }}
{{- if and $ingress.contourConfig $ingress.contourConfigMap }}
{{- fail "set only one of ingress.contourConfig and ingress.contourConfigMap" }}
{{- else if and $ingress.enabled $ingress.contourConfig }}
{{- include "steerway.name" . }}-contour
{{- else if $ingress.enabled }}
{{- $ingress.contourConfigMap | default "" }}
{{- end }}
{{- end }}

{{/* The templates below take a list of the root context and the component. */}}
{{- define "steerway.selector" -}}
app.kubernetes.io/name: steerway
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "steerway.disruptionBudget" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "steerway.name" (first .) }}-{{ last . }}
  namespace: {{ (first .).Release.Namespace | quote }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "steerway.selector" . | nindent 6 }}
{{- end }}

{{/* A Pod's annotations can name only one path, so those of a proxy name Envoy's metrics and not the agent's. */}}
{{- define "steerway.podAnnotations" -}}
{{- $own := (get (first .).Values (last .)).podAnnotations | default dict }}
{{- $scrape := dict }}
{{- if and (eq ((first .).Values.metrics).discovery "annotations") (not (hasKey $own "prometheus.io/scrape")) }}
{{- if eq (last .) "server" }}
{{- $scrape = dict "prometheus.io/port" "18001" "prometheus.io/path" "/metrics" }}
{{- else }}
{{- $scrape = dict "prometheus.io/port" "18011" "prometheus.io/path" "/envoy/metrics" "prometheus.io/param_usedonly" "true" }}
{{- end }}
{{- $_ := set $scrape "prometheus.io/scrape" "true" }}
{{- end }}
{{- /* The servers read Contour's configuration only as they start, so a change must replace them. */}}
{{- if and (eq (last .) "server") (first .).Values.ingress.contourConfig }}
{{- $_ := set $scrape "steerway/contour-config" (toJson (first .).Values.ingress.contourConfig | sha256sum) }}
{{- end }}
{{- toJson (mergeOverwrite $scrape $own) }}
{{- end }}

{{- define "steerway.pod" -}}
{{- $values := get (first .).Values (last .) -}}
enableServiceLinks: false
{{- $restricted := dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault") }}
securityContext: {{ toJson (mergeOverwrite $restricted (first .).Values.podSecurityContext) }}
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: kubernetes.io/hostname
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "steerway.selector" . | nindent 8 }}
nodeSelector: {{ toJson $values.nodeSelector }}
tolerations: {{ toJson $values.tolerations }}
{{- with (first .).Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "steerway.restrictedContainer" -}}
image: {{ include "steerway.image" (first .) | quote }}
imagePullPolicy: {{ (first .).Values.image.pullPolicy }}
resources: {{ toJson (get (first .).Values (last .)).resources }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "steerway.container" -}}
{{ include "steerway.restrictedContainer" . }}
readinessProbe:
  httpGet: {path: /ready, port: admin}
  periodSeconds: 2
  timeoutSeconds: 3
livenessProbe:
  httpGet: {path: /live, port: admin}
  timeoutSeconds: 5
{{- end }}
