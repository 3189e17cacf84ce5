{{- if not .Values.externalServers.hosts }}
{{- $name := include "steerway.name" . }}
{{- $any := include "steerway.anyAddress" . }}
{{- $server := list . "server" }}
{{- $hasMesh := (.Values.mesh).enabled }}
{{- $contour := include "steerway.contourConfigMap" . }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "steerway.selector" $server | nindent 4 }}
spec:
  replicas: {{ .Values.server.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {{- include "steerway.selector" $server | nindent 6 }}
  template:
    metadata:
      labels: {{- include "steerway.selector" $server | nindent 8 }}
      annotations: {{ include "steerway.podAnnotations" $server }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "steerway.pod" $server | nindent 6 }}
      containers:
        - name: steerway
          {{- include "steerway.container" $server | nindent 10 }}
          args:
            - serve
            - /etc/steerway/config
            - --kubernetes
            - --listen={{ $any }}:18000
            - --admin={{ $any }}:18001
            {{- if .Values.server.adminTokenSecret }}
            - --admin-token-file=/etc/steerway/admin/token
            {{- end }}
            - --grpc-listen={{ $any }}:18002
            - --peers={{ include "steerway.host" . }}:18000
            - --tls-cert=/etc/steerway/tls/tls.crt
            - --tls-key=/etc/steerway/tls/tls.key
            - --tls-client-ca=/etc/steerway/tls/ca.crt
            - --lease={{ .Release.Namespace }}/{{ $name }}
            {{- range .Values.namespaces }}
            - --namespace={{ . }}
            {{- end }}
            {{- if .Values.ingress.enabled }}
            - --ingress-class={{ include "steerway.ingressClasses" . }}
            - --ingress-service={{ .Release.Namespace }}/{{ $name }}-ingress
            {{- if .Values.ingress.withoutClass }}
            - --ingress-without-class
            {{- end }}
            {{- if not (dig "writeStatus" true .Values.ingress) }}
            - --ingress-no-status
            {{- end }}
            {{- if .Values.ingress.sharedHosts }}
            - --ingress-shared-hosts
            {{- end }}
            {{- if .Values.ingress.externalNames }}
            - --ingress-external-names
            {{- end }}
            {{- with .Values.ingress.defaults }}
            - --ingress-defaults={{ . }}
            {{- end }}
            {{- with .Values.ingress.nginxConfigMap }}
            - --nginx-configmap={{ . }}
            {{- end }}
            {{- if not (dig "httpProxy" "enabled" true .Values.ingress) }}
            - --no-httpproxy
            {{- end }}
            {{- with dig "httpProxy" "rootNamespaces" list .Values.ingress }}
            - --ingress-root-namespaces={{ join "," . }}
            {{- end }}
            {{- if $contour }}
            - --contour-config=/etc/steerway/contour/contour.yaml
            {{- end }}
            {{- if .Values.ipv6 }}
            - "--ingress-bind=0.0.0.0,::"
            {{- end }}
            {{- if .Values.ingress.proxyProtocol }}
            - --ingress-proxy-protocol
            {{- end }}
            {{- with .Values.ingress.rollout }}
            - {{ printf "--ingress-rollout-stages=%s" (join "," (.stages | default (list 25))) | quote }}
            - {{ printf "--ingress-rollout-bake=%s" (.bake | default "1m") | quote }}
            {{- end }}
            {{- with .Values.ingress.trustedProxies }}
            - {{ printf "--ingress-trusted-proxies=%s" (join "," .) | quote }}
            {{- end }}
            {{- else }}
            - --no-ingress
            {{- end }}
            {{- if .Values.gateway.enabled }}
            - --gateway-controller={{ .Values.gateway.controllerName }}
            - --gateway-image={{ include "steerway.image" . }}
            - --gateway-servers={{ include "steerway.host" . }}:18000
            - --gateway-issuer=/etc/steerway/issuer
            - {{ printf "--gateway-overlay=%s" (include "steerway.gatewayOverlay" . | fromYaml | toJson) | quote }}
            {{- if .Values.ipv6 }}
            - "--gateway-bind=0.0.0.0,::"
            {{- end }}
            {{- else }}
            - --no-gateway
            {{- end }}
            {{- if $hasMesh }}
            - --mesh
            - --mesh-listen={{ $any }}:18003
            - --mesh-ca=/etc/steerway/mesh-ca
            - --mesh-trust-domain={{ .Values.mesh.trustDomain }}
            - --mesh-mutual-tls={{ .Values.mesh.mutualTls }}
            - --mesh-certificate-lifetime={{ .Values.mesh.certificateLifetime }}
            {{- end }}
            {{- range .Values.server.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env: {{ toJson .Values.server.extraEnv }}
          ports:
            - {name: xds, containerPort: 18000}
            - {name: admin, containerPort: 18001}
            - {name: grpc-xds, containerPort: 18002}
            {{- if $hasMesh }}
            - {name: mesh, containerPort: 18003}
            {{- end }}
          volumeMounts:
            {{- if $hasMesh }}
            - {name: mesh-ca, mountPath: /etc/steerway/mesh-ca, readOnly: true}
            {{- end }}
            - {name: config, mountPath: /etc/steerway/config, readOnly: true}
            - {name: tls, mountPath: /etc/steerway/tls, readOnly: true}
            {{- if .Values.server.adminTokenSecret }}
            - {name: admin-token, mountPath: /etc/steerway/admin, readOnly: true}
            {{- end }}
            {{- if .Values.gateway.enabled }}
            - {name: issuer, mountPath: /etc/steerway/issuer, readOnly: true}
            {{- end }}
            {{- if $contour }}
            - {name: contour, mountPath: /etc/steerway/contour, readOnly: true}
            {{- end }}
      volumes:
        {{- if $hasMesh }}
        - name: mesh-ca
          secret:
            secretName: {{ .Values.mesh.caSecret | default (printf "%s-mesh-ca" $name) }}
            defaultMode: 0444
        {{- end }}
        {{- with $contour }}
        - name: contour
          configMap: {name: {{ quote . }}}
        {{- end }}
        {{- with .Values.server.adminTokenSecret }}
        - name: admin-token
          secret:
            secretName: {{ . }}
            defaultMode: 0444
        {{- end }}
        {{- if .Values.gateway.enabled }}
        - name: issuer
          secret:
            secretName: {{ .Values.tls.issuerSecret | default (printf "%s-ca" $name) }}
            defaultMode: 0444
        {{- end }}
        - name: config
          configMap: {name: {{ $name }}}
        - name: tls
          secret:
            secretName: {{ .Values.tls.serverSecret | default (printf "%s-server-tls" $name) }}
            defaultMode: 0444
---
# This Service is headless, so that clients and peers see each replica.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "steerway.selector" $server | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "steerway.selector" $server | nindent 4 }}
  ports:
    - {name: xds, port: 18000}
    - {name: grpc-xds, port: 18002}
    {{- if $hasMesh }}
    - {name: mesh, port: 18003}
    {{- end }}
---
# This Service has a cluster IP, since several gRPC libraries resolve a name only once.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-grpc
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "steerway.selector" $server | nindent 4 }}
spec:
  {{- if .Values.ipv6 }}
  ipFamilyPolicy: PreferDualStack
  {{- end }}
  selector: {{- include "steerway.selector" $server | nindent 4 }}
  ports:
    - {name: grpc-xds, port: 18002}
---
{{ include "steerway.disruptionBudget" $server }}
{{- end }}
