{{- if .Values.ingress.enabled }}
{{- $name := printf "%s-ingress" (include "steerway.name" .) }}
{{- $ingress := list . "ingress" }}
{{- $external := .Values.externalServers }}
{{- $hasMesh := (.Values.mesh).enabled }}
{{- if dig "createClass" true .Values.ingress }}
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: {{ .Values.ingress.className }}
  annotations:
    ingressclass.kubernetes.io/is-default-class: {{ quote .Values.ingress.isDefaultClass }}
spec:
  controller: steerway/ingress
{{- else if .Values.ingress.isDefaultClass }}
{{- fail "ingress.isDefaultClass needs ingress.createClass; to serve what names no class, set ingress.withoutClass" }}
{{- end }}
{{- if $hasMesh }}
---
# It has no rights. Its name is the Envoys' identity in the mesh.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "steerway.selector" $ingress | nindent 4 }}
spec:
  replicas: {{ .Values.ingress.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {{- include "steerway.selector" $ingress | nindent 6 }}
  template:
    metadata:
      labels: {{- include "steerway.selector" $ingress | nindent 8 }}
      annotations: {{ include "steerway.podAnnotations" $ingress }}
    spec:
      automountServiceAccountToken: false
      {{- if $hasMesh }}
      serviceAccountName: {{ $name }}
      {{- end }}
      terminationGracePeriodSeconds: {{ add .Values.ingress.preStopSeconds .Values.ingress.drainSeconds 10 }}
      {{- include "steerway.pod" $ingress | nindent 6 }}
      containers:
        - name: envoy
          {{- include "steerway.container" $ingress | nindent 10 }}
          command: [steerway-agent]
          args:
            {{- range $external.hosts }}
            - --servers={{ ternary (printf "[%s]" .) . (contains ":" .) }}:{{ $external.port }}
            {{- else }}
            - --servers={{ include "steerway.host" . }}:18000
            {{- end }}
            {{- if and $external.hosts $external.tlsServerName }}
            - --tls-server-name={{ $external.tlsServerName }}
            {{- end }}
            - --tls-ca=/etc/steerway/tls/ca.crt
            - --tls-cert=/etc/steerway/tls/tls.crt
            - --tls-key=/etc/steerway/tls/tls.key
            - --listen=unix:/var/lib/steerway/xds.sock
            - --admin={{ include "steerway.anyAddress" . }}:18011
            - --cache-dir=/var/lib/steerway/cache
            - --envoy=envoy
            - --proxy=ingress
            - --node-id=$(POD_NAME)
            - --drain-time={{ .Values.ingress.drainSeconds }}s
            {{- if $hasMesh }}
            - --token-file=/etc/steerway/token/token
            {{- end }}
            {{- range .Values.ingress.extraArgs }}
            - {{ quote . }}
            {{- end }}
            - --
            - --concurrency
            - {{ quote .Values.ingress.concurrency }}
          env:
            - {name: TMPDIR, value: /var/lib/steerway}
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            {{- range .Values.ingress.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
            - {name: https, containerPort: 8443}
            - {name: admin, containerPort: 18011}
          lifecycle:
            preStop:
              sleep:
                seconds: {{ .Values.ingress.preStopSeconds }}
          volumeMounts:
            - {name: tls, mountPath: /etc/steerway/tls, readOnly: true}
            - {name: state, mountPath: /var/lib/steerway}
            {{- if $hasMesh }}
            - {name: token, mountPath: /etc/steerway/token, readOnly: true}
            {{- end }}
      volumes:
        {{- if $hasMesh }}
        - name: token
          projected:
            defaultMode: 0444
            sources:
              - serviceAccountToken: {path: token, audience: steerway, expirationSeconds: 3600}
        {{- end }}
        - name: tls
          secret:
            secretName: {{ .Values.tls.proxySecret | default (printf "%s-tls" $name) }}
            defaultMode: 0444
        # The cache holds private keys, so its volume is in memory.
        - name: state
          emptyDir: {medium: Memory}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "steerway.selector" $ingress | nindent 4 }}
  annotations: {{ toJson .Values.ingress.service.annotations }}
spec:
  type: {{ .Values.ingress.service.type }}
  {{- if ne .Values.ingress.service.type "ClusterIP" }}
  externalTrafficPolicy: {{ .Values.ingress.service.externalTrafficPolicy }}
  {{- end }}
  {{- if .Values.ipv6 }}
  ipFamilyPolicy: PreferDualStack
  {{- end }}
  selector: {{- include "steerway.selector" $ingress | nindent 4 }}
  ports:
    {{- $nodePorts := .Values.ingress.service.nodePorts | default dict }}
    {{- range $port, $number := dict "http" 80 "https" 443 }}
    - name: {{ $port }}
      port: {{ $number }}
      targetPort: {{ $port }}
      {{- with get $nodePorts $port }}
      nodePort: {{ . }}
      {{- end }}
    {{- end }}
---
{{ include "steerway.disruptionBudget" $ingress }}
{{- end }}
