{{- define "steerway.rules" -}}
- {apiGroups: [""], resources: [services], verbs: [list, watch]}
- {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
- {apiGroups: [""], resources: [pods], verbs: [list, watch]}
- {apiGroups: [policy.steerway], resources: [servicepolicies], verbs: [list, watch]}
- {apiGroups: [policy.steerway], resources: [servicepolicies/status], verbs: [patch]}
{{- if or .Values.ingress.enabled .Values.gateway.enabled }}
- {apiGroups: [""], resources: [secrets], verbs: [list, watch]}
- {apiGroups: [""], resources: [configmaps], verbs: [list, watch]}
- {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
{{- range list "routepolicies" "listenerpolicies" }}
- {apiGroups: [policy.steerway], resources: [{{ . }}], verbs: [list, watch]}
- {apiGroups: [policy.steerway], resources: [{{ . }}/status], verbs: [patch]}
{{- end }}
{{- end }}
{{- if .Values.ingress.enabled }}
- {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [list, watch]}
{{- $writesStatus := dig "writeStatus" true .Values.ingress }}
{{- if $writesStatus }}
- {apiGroups: [networking.k8s.io], resources: [ingresses/status], verbs: [patch]}
{{- end }}
{{- if dig "httpProxy" "enabled" true .Values.ingress }}
- {apiGroups: [projectcontour.io], resources: [httpproxies, extensionservices, tlscertificatedelegations], verbs: [list, watch]}
{{- if $writesStatus }}
- {apiGroups: [projectcontour.io], resources: [httpproxies/status, extensionservices/status], verbs: [patch]}
{{- end }}
{{- end }}
{{- end }}
{{- if .Values.gateway.enabled }}
{{- range list "gateways" "listenersets" "httproutes" "grpcroutes" "tlsroutes" "tcproutes" "udproutes" "backendtlspolicies" }}
- {apiGroups: [gateway.networking.k8s.io], resources: [{{ . }}], verbs: [list, watch]}
- {apiGroups: [gateway.networking.k8s.io], resources: [{{ . }}/status], verbs: [patch]}
{{- end }}
- {apiGroups: [gateway.networking.k8s.io], resources: [referencegrants], verbs: [list, watch]}
- {apiGroups: [""], resources: [secrets, serviceaccounts, services], verbs: [get, create, patch, delete]}
- {apiGroups: [apps], resources: [deployments], verbs: [get, create, patch, delete]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, create, patch, delete]}
{{- end }}
{{- end }}

{{/* A role and its binding. The template takes the root context, the name, the namespace or "", and the rules. */}}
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
- {apiGroups: [""], resources: [pods], verbs: [list, watch]}
- {apiGroups: [""], resources: [secrets], verbs: [list, create, update, delete]}
{{- end }}

{{- define "steerway.nginxRules" -}}
- {apiGroups: [""], resources: [configmaps], verbs: [list, watch]}
- {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
{{- end }}

{{- define "steerway.classRules" -}}
- {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
{{- if (.Values.mesh).enabled }}
- {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
{{- end }}
{{- if .Values.ingress.enabled }}
- apiGroups: [networking.k8s.io]
  resources: [ingressclasses]
  resourceNames: {{ include "steerway.ingressClasses" . | splitList "," | toJson }}
  verbs: [list, watch]
{{- end }}
{{- if .Values.gateway.enabled }}
- {apiGroups: [gateway.networking.k8s.io], resources: [gatewayclasses], verbs: [list, watch]}
- {apiGroups: [gateway.networking.k8s.io], resources: [gatewayclasses/status], verbs: [patch]}
- {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
{{- end }}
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
{{- /* ingress-nginx's ConfigMap may lie outside those namespaces, and may name others beside it. */}}
{{- if and .Values.namespaces .Values.ingress.enabled .Values.ingress.nginxConfigMap }}
{{- $namespace := ternary (dir .Values.ingress.nginxConfigMap) .Release.Namespace (contains "/" .Values.ingress.nginxConfigMap) }}
{{ include "steerway.grant" (list . (printf "%s.nginx" $unique) $namespace (include "steerway.nginxRules" .)) }}
{{- end }}
{{ include "steerway.grant" (list . (printf "%s.own" $unique) .Release.Namespace (include "steerway.ownRules" .)) }}
{{ include "steerway.grant" (list . (printf "%s.class" $unique) "" (include "steerway.classRules" .)) }}
{{- end }}
