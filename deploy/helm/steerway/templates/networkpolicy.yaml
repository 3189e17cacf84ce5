{{- if and .Values.networkPolicy.enabled (not .Values.externalServers.hosts) }}
{{- $server := list . "server" }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "steerway.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "steerway.selector" $server | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "steerway.selector" $server | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 18000}]
      from:
        - podSelector:
            matchLabels: {{- include "steerway.selector" $server | nindent 14 }}
    - ports: [{port: 18000}]
      from: {{ toJson .Values.networkPolicy.xdsFrom }}
    - ports: [{port: 18001}]
      from: {{ toJson .Values.networkPolicy.adminFrom }}
    - ports: [{port: 18002}]
      from: {{ toJson .Values.networkPolicy.grpcFrom }}
    {{- if (.Values.mesh).enabled }}
    - ports: [{port: 18003}]
      from: {{ toJson .Values.networkPolicy.meshFrom }}
    {{- end }}
{{- end }}
