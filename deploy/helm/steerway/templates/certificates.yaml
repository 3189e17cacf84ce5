{{- $name := include "steerway.name" . }}
{{- $tls := .Values.tls }}
{{- if .Values.externalServers.hosts }}
{{- if not (or .Values.ingress.enabled (.Values.mesh).enabled) }}
{{- fail "with externalServers the chart runs only the Ingress's proxies and the injector, so ingress.enabled or mesh.enabled must be true" }}
{{- else if not $tls.proxySecret }}
{{- fail "externalServers needs tls.proxySecret: a Secret with the servers' ca.crt, and for the Ingress a tls.crt and tls.key that they accept" }}
{{- end }}
{{- else if and .Values.ingress.enabled (ne (empty $tls.serverSecret) (empty $tls.proxySecret)) }}
{{- fail "set both tls.serverSecret and tls.proxySecret, or neither: they must trust each other" }}
{{- else if and .Values.gateway.enabled (ne (empty $tls.serverSecret) (empty $tls.issuerSecret)) }}
{{- fail "set both tls.serverSecret and tls.issuerSecret, or neither; or set gateway.enabled to false" }}
{{- else if not $tls.serverSecret }}
{{- $keptCa := (lookup "v1" "Secret" .Release.Namespace (printf "%s-ca" $name)).data }}
{{- $ca := "" }}
{{- if $keptCa }}
{{- $ca = buildCustomCert (get $keptCa "tls.crt") (get $keptCa "tls.key") }}
{{- else }}
{{- $ca = genCA (printf "%s-ca" $name) (int $tls.days) }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}-ca
  namespace: {{ .Release.Namespace | quote }}
data:
  tls.crt: {{ b64enc $ca.Cert }}
  tls.key: {{ b64enc $ca.Key }}
{{- range $part, $san := dict "server" (include "steerway.host" .) "ingress" (include "steerway.proxyIdentity" .) }}
{{- $kept := lookup "v1" "Secret" $.Release.Namespace (printf "%s-%s-tls" $name $part) }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}-{{ $part }}-tls
  namespace: {{ $.Release.Namespace | quote }}
  annotations: {steerway/san: {{ quote $san }}}
{{- if and $keptCa (eq (dig "metadata" "annotations" "steerway/san" "" $kept) $san) }}
data: {{ toJson $kept.data }}
{{- else }}
{{- $issued := genSignedCert $part nil (list $san) (int $tls.days) $ca }}
data:
  ca.crt: {{ b64enc $ca.Cert }}
  tls.crt: {{ b64enc $issued.Cert }}
  tls.key: {{ b64enc $issued.Key }}
{{- end }}
{{- end }}
{{- end }}
