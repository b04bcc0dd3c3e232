{{- if .Values.ingress.enabled }}
{{- $hosts := list .Values.host }}
{{- with .Values.previewDomain }}
{{- /* An ingress knows only a wildcard that is a whole label. The server refuses the names that are not its own. */}}
{{- $hosts = append $hosts (printf "*.%s" (regexReplaceAll "^[^.]*\\*[^.]*\\." . "")) }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "berth.labels" (list . "server") | nindent 4 }}
  annotations: {{ toJson .Values.ingress.annotations }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls:
    - { secretName: {{ quote . }}, hosts: {{ toJson $hosts }} }
  {{- end }}
  rules:
    {{- range $hosts }}
    - host: {{ quote . }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: {{ $.Release.Name }}, port: { name: http } }
    {{- end }}
{{- end }}
