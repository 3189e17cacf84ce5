{{- if (.Values.mesh).enabled }}
{{- if not .Values.injector }}
{{- fail "the mesh's default values are missing: upgrade with --reset-then-reuse-values, and not --reuse-values" }}
{{- end }}
{{- $name := printf "%s-injector" (include "steerway.name" .) }}
{{- $injector := list . "injector" }}
{{- $external := .Values.externalServers }}
{{- if and $external.hosts (or .Values.mesh.caSecret (ne .Values.mesh.mutualTls "strict") (ne .Values.mesh.trustDomain "cluster.local") (ne .Values.mesh.certificateLifetime "24h")) }}
{{- fail "with externalServers, mesh.caSecret, mutualTls, trustDomain and certificateLifetime have no effect: give those servers the --mesh-* flags" }}
{{- end }}
{{- $days := int .Values.tls.days }}
{{- if not (or $external.hosts .Values.mesh.caSecret) }}
{{- $caName := printf "%s-mesh-ca" (include "steerway.name" .) }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $caName }}
  namespace: {{ .Release.Namespace | quote }}
  # Running members trust nothing else, so it must outlast the release.
  annotations: {helm.sh/resource-policy: keep}
{{- with (lookup "v1" "Secret" .Release.Namespace $caName).data }}
data: {{ toJson . }}
{{- else }}
{{- $ca := genCAWithKey $caName $days (genPrivateKey "ecdsa") }}
data:
  ca.crt: {{ b64enc $ca.Cert }}
  tls.crt: {{ b64enc $ca.Cert }}
  tls.key: {{ b64enc $ca.Key }}
{{- end }}
{{- end }}
{{- $secretName := .Values.injector.tlsSecret | default (printf "%s-tls" $name) }}
{{- $tls := (lookup "v1" "Secret" .Release.Namespace $secretName).data | default dict }}
{{- if not .Values.injector.tlsSecret }}
{{- if not $tls }}
{{- $ca := genCAWithKey $name $days (genPrivateKey "ecdsa") }}
{{- $issued := genSignedCertWithKey $name nil (list (printf "%s.%s.svc" $name .Release.Namespace)) $days $ca (genPrivateKey "ecdsa") }}
{{- $tls = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $issued.Cert) "tls.key" (b64enc $issued.Key) }}
{{- end }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $secretName }}
  namespace: {{ .Release.Namespace | quote }}
data: {{ toJson $tls }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "steerway.selector" $injector | nindent 4 }}
spec:
  replicas: {{ .Values.injector.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {{- include "steerway.selector" $injector | nindent 6 }}
  template:
    metadata:
      labels: {{- include "steerway.selector" $injector | nindent 8 }}
      annotations: {{ toJson .Values.injector.podAnnotations }}
    spec:
      automountServiceAccountToken: false
      {{- include "steerway.pod" $injector | nindent 6 }}
      containers:
        - name: injector
          {{- include "steerway.restrictedContainer" $injector | nindent 10 }}
          args:
            - injector
            - --listen={{ include "steerway.anyAddress" . }}:18004
            - --tls-cert=/etc/steerway/tls/tls.crt
            - --tls-key=/etc/steerway/tls/tls.key
            - --server-ca=/etc/steerway/servers/ca.crt
            - --image={{ include "steerway.image" . }}
            {{- with .Values.mesh.sidecar }}
            - --concurrency={{ .concurrency }}
            - {{ dict "imagePullPolicy" $.Values.image.pullPolicy "resources" .resources "env" .extraEnv | toJson | printf "--container=%s" | quote }}
            {{- end }}
            {{- range .Values.image.pullSecrets }}
            - --image-pull-secret={{ . }}
            {{- end }}
            {{- if .Values.ipv6 }}
            - --ipv6
            {{- end }}
            - --
            {{- range $external.hosts }}
            - --servers={{ ternary (printf "[%s]" .) . (contains ":" .) }}:{{ $external.meshPort }}
            {{- else }}
            - --servers={{ include "steerway.host" . }}:18003
            {{- end }}
            {{- if and $external.hosts $external.tlsServerName }}
            - --tls-server-name={{ $external.tlsServerName }}
            {{- end }}
            {{- range .Values.mesh.sidecar.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: https, containerPort: 18004}
          readinessProbe:
            tcpSocket: {port: https}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /ready, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          volumeMounts:
            - {name: tls, mountPath: /etc/steerway/tls, readOnly: true}
            - {name: servers, mountPath: /etc/steerway/servers, readOnly: true}
      volumes:
        - name: tls
          secret:
            secretName: {{ $secretName }}
            defaultMode: 0444
        - name: servers
          secret:
            {{- if $external.hosts }}
            secretName: {{ .Values.tls.proxySecret }}
            {{- else }}
            secretName: {{ .Values.tls.serverSecret | default (printf "%s-server-tls" (include "steerway.name" .)) }}
            {{- end }}
            items: [{key: ca.crt, path: ca.crt}]
            defaultMode: 0444
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "steerway.selector" $injector | nindent 4 }}
spec:
  selector: {{- include "steerway.selector" $injector | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: https}
---
{{ include "steerway.disruptionBudget" $injector }}
---
{{- $caBundle := b64enc .Values.injector.caBundle | default (get $tls "ca.crt") }}
{{- if not (or $caBundle .Values.injector.webhookAnnotations) }}
{{- fail "the ca.crt of injector.tlsSecret cannot be read: create that Secret first, or set injector.caBundle or injector.webhookAnnotations" }}
{{- end }}
{{- $label := "steerway/inject" }}
{{- $off := list "disabled" "false" }}
{{- $notOff := dict "key" $label "operator" "NotIn" "values" $off }}
{{- $isSet := dict "key" $label "operator" "Exists" }}
{{- $unlabelled := list (dict "key" $label "operator" "DoesNotExist") }}
{{- $turnedOff := list (dict "key" $label "operator" "In" "values" $off) }}
{{- /* The injector reads nothing from the cluster, so the path tells it the namespace's label. Each list has the path, and the selectors of the namespace and the Pod. */}}
{{- $hooks := dict
  "sidecar" (list "/inject/enabled" (list (dict "key" $label "operator" "In" "values" (list "enabled" "true"))) (list $notOff))
  "grpc" (list "/inject/grpc" (list (dict "key" $label "operator" "In" "values" (list "grpc"))) (list $notOff))
  "misspelt" (list "/inject/other" (list $isSet (dict "key" $label "operator" "NotIn" "values" (concat $off (list "enabled" "true" "grpc")))) (list $notOff))
  "pod" (list "/inject" $unlabelled (list $isSet $notOff))
  "exception" (list "/inject" $turnedOff (list $isSet $notOff))
  "consul" (list "/inject" (list) $unlabelled)
}}
{{- $notSystem := dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" (concat (list "kube-system" "kube-public" "kube-node-lease") .Values.mesh.excludedNamespaces) }}
{{- $notOurs := list (dict "key" "app.kubernetes.io/name" "operator" "NotIn" "values" (list "steerway")) (dict "key" "steerway/gateway" "operator" "DoesNotExist") }}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: {{ include "steerway.uniqueName" . }}
  annotations: {{ toJson .Values.injector.webhookAnnotations }}
webhooks:
  {{- range $hook, $parts := $hooks }}
  - name: {{ $hook }}.inject.steerway
    admissionReviewVersions: [v1]
    sideEffects: None
    # For the containers that later webhooks add.
    reinvocationPolicy: IfNeeded
    failurePolicy: Fail
    clientConfig:
      service: {name: {{ $name }}, namespace: {{ $.Release.Namespace | quote }}, path: {{ index $parts 0 }}}
      {{- with $caBundle }}
      caBundle: {{ . }}
      {{- end }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: Namespaced}
    namespaceSelector:
      matchExpressions: {{ toJson (append (index $parts 1) $notSystem) }}
    objectSelector:
      matchExpressions: {{ toJson (concat (index $parts 2) $notOurs) }}
    {{- if eq $hook "consul" }}
    # A Pod that Consul's own injector has taken stays Consul's.
    matchConditions:
      - name: connect-inject
        expression: >-
          has(object.metadata.annotations)
          && 'consul.hashicorp.com/connect-inject' in object.metadata.annotations
          && object.metadata.annotations['consul.hashicorp.com/connect-inject'].trim().lowerAscii() in ['1', 't', 'true']
          && !('consul.hashicorp.com/connect-inject-status' in object.metadata.annotations)
    {{- end }}
  {{- end }}
{{- end }}
