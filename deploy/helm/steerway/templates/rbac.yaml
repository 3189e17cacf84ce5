{{- define "steerway.rules" -}}
- {apiGroups: [""], resources: [services], verbs: [list, watch]}
- {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
{{- if .Values.ingress.enabled }}
- {apiGroups: [""], resources: [secrets], verbs: [list, watch]}
- {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [list, watch]}
- {apiGroups: [networking.k8s.io], resources: [ingresses/status], verbs: [patch]}
- {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
{{- end }}
{{- end }}

{{/* A role and its binding. It takes the root, the name, the namespace or "", and the rules. */}}
{{- define "steerway.grant" -}}
{{- $root := index . 0 }}
{{- $kind := ternary "ClusterRole" "Role" (empty (index . 2)) }}
{{- $metadata := dict "name" (index . 1) }}
{{- with index . 2 }}{{ $_ := set $metadata "namespace" . }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{ toJson $metadata }}
rules: {{- index . 3 | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{ toJson $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ index . 1 }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "steerway.name" $root }}, namespace: {{ $root.Release.Namespace | quote }}}
{{- end }}

{{- define "steerway.ownRules" -}}
{{- $name := include "steerway.name" . -}}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ $name }}], verbs: [get, update]}
- {apiGroups: [""], resources: [services], resourceNames: [{{ $name }}-ingress], verbs: [list, watch]}
{{- end }}

{{- define "steerway.classRules" -}}
- apiGroups: [networking.k8s.io]
  resources: [ingressclasses]
  resourceNames: [{{ .Values.ingress.className }}]
  verbs: [list, watch]
{{- end }}

{{- if not .Values.externalServers.hosts }}
{{- $unique := include "steerway.uniqueName" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "steerway.name" . }}
  namespace: {{ .Release.Namespace | quote }}
{{- range .Values.namespaces | default (list "") }}
{{ include "steerway.grant" (list $ $unique . (include "steerway.rules" $)) }}
{{- end }}
{{- if .Values.ingress.enabled }}
{{ include "steerway.grant" (list . (printf "%s.own" $unique) .Release.Namespace (include "steerway.ownRules" .)) }}
{{ include "steerway.grant" (list . (printf "%s.class" $unique) "" (include "steerway.classRules" .)) }}
{{- end }}
{{- end }}
