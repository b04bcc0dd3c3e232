{{- if .Values.tunnel.enabled }}
{{- $labels := include "berth.labels" (list . "tunnel") }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-tunnel
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      {{- include "berth.pullSecrets" .Values.imagePullSecrets | nindent 6 }}
      {{- include "berth.placement" .Values.server | nindent 6 }}
      securityContext: {{- include "berth.podSecurity" 65532 | nindent 8 }}
      containers:
        - name: cloudflared
          image: {{ .Values.tunnel.image | quote }}
          args: [tunnel, --metrics, "0.0.0.0:2000", run, --url, "http://{{ .Release.Name }}:8787"]
          env:
            - name: TUNNEL_TOKEN
              valueFrom:
                secretKeyRef:
                  name: {{ required "tunnel.tokenSecret: name the secret that holds the tunnel's token" .Values.tunnel.tokenSecret | quote }}
                  key: token
          readinessProbe:
            httpGet: { path: /ready, port: 2000 }
          resources:
            requests: { cpu: 10m, memory: 64Mi }
            limits: { memory: 256Mi }
          securityContext: {{- include "berth.containerSecurity" . | nindent 12 }}
{{- end }}
