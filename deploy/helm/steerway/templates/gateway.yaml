{{/* What the values add to each Gateway's objects. */}}
{{- define "steerway.gatewayOverlay" -}}
{{- $gateway := .Values.gateway -}}
deployment:
  spec:
    {{- with $gateway.replicas }}
    replicas: {{ . }}
    {{- end }}
    template:
      metadata:
        annotations: {{ include "steerway.podAnnotations" (list . "gateway") }}
      spec:
        terminationGracePeriodSeconds: {{ add $gateway.preStopSeconds 35 }}
        securityContext: {{ toJson .Values.podSecurityContext }}
        nodeSelector: {{ toJson $gateway.nodeSelector }}
        tolerations: {{ toJson $gateway.tolerations }}
        {{- with .Values.image.pullSecrets }}
        imagePullSecrets:
          {{- range . }}
          - name: {{ . }}
          {{- end }}
        {{- end }}
container:
  imagePullPolicy: {{ .Values.image.pullPolicy }}
  args: [--concurrency, {{ quote $gateway.concurrency }}]
  env: {{ toJson $gateway.extraEnv }}
  lifecycle:
    preStop:
      sleep:
        seconds: {{ $gateway.preStopSeconds }}
  resources: {{ toJson $gateway.resources }}
service:
  metadata:
    annotations: {{ toJson $gateway.service.annotations }}
  spec:
    type: {{ $gateway.service.type }}
    {{- if ne $gateway.service.type "ClusterIP" }}
    externalTrafficPolicy: {{ $gateway.service.externalTrafficPolicy }}
    {{- end }}
    {{- if .Values.ipv6 }}
    ipFamilyPolicy: PreferDualStack
    {{- end }}
{{- end }}

{{- $hasCrds := .Capabilities.APIVersions.Has "gateway.networking.k8s.io/v1/GatewayClass" }}
{{- if and .Values.gateway.enabled .Values.gateway.className $hasCrds (not .Values.externalServers.hosts) }}
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata:
  name: {{ .Values.gateway.className }}
spec:
  controllerName: {{ .Values.gateway.controllerName }}
{{- end }}
