{{- if .Values.metrics.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ toJson .Values.metrics.serviceMonitor.labels }}
spec:
  selector:
    matchLabels: {{- include "berth.labels" (list . "server") | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      authorization:
        credentials:
          name: {{ required "metrics.tokenSecret: name the secret that holds the token for /metrics" .Values.metrics.tokenSecret | quote }}
          key: token
{{- end }}
