{{- if not .Values.externalServers.hosts }}
{{- $config := merge (deepCopy .Values.config) (dict "services" dict) }}
{{- if .Values.ingress.enabled }}
{{- $identities := append (dig "proxies" "ingress" "identities" list $config) (include "steerway.proxyIdentity" .) }}
{{- $config = mergeOverwrite $config (dict "proxies" (dict "ingress" (dict "identities" $identities))) }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "steerway.name" . }}
  namespace: {{ .Release.Namespace | quote }}
data:
  steerway.json: |
    {{- toPrettyJson $config | nindent 4 }}
{{- if and .Values.ingress.enabled .Values.ingress.contourConfig }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "steerway.contourConfigMap" . }}
  namespace: {{ .Release.Namespace | quote }}
data:
  contour.yaml: |
    {{- toPrettyJson .Values.ingress.contourConfig | nindent 4 }}
{{- end }}
{{- range prepend .Values.bootstrapNamespaces .Release.Namespace | uniq }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "steerway.name" $ }}-bootstrap
  namespace: {{ . | quote }}
data:
  GRPC_XDS_BOOTSTRAP_CONFIG: |
    {
      "xds_servers": [{
        "server_uri": "dns:///{{ include "steerway.grpcHost" $ }}:18002",
        "channel_creds": [{"type": "insecure"}],
        "server_features": ["xds_v3"]
      }],
      "node": {"id": "grpc.{{ . }}"}
    }
{{- end }}
{{- end }}
