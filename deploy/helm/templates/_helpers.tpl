{{- define "berth.workspaceNamespace" -}}
{{- $name := .Values.workspaces.namespace | default (printf "%s-workspaces" .Release.Name) -}}
{{- if eq $name .Release.Namespace }}
{{- fail "workspaces.namespace: it must differ from the release's, which holds the server's volume and secrets" }}
{{- end }}
{{- $name | quote -}}
{{- end }}

{{/* Takes the root context and a component's name. */}}
{{- define "berth.labels" -}}
app.kubernetes.io/name: berth
app.kubernetes.io/instance: {{ (index . 0).Release.Name | quote }}
app.kubernetes.io/component: {{ index . 1 }}
{{- end }}

{{/* These two meet the restricted Pod Security level. The first takes a user's id. */}}
{{- define "berth.podSecurity" -}}
runAsNonRoot: true
runAsUser: {{ . }}
runAsGroup: {{ . }}
seccompProfile: { type: RuntimeDefault }
{{- end }}

{{- define "berth.containerSecurity" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: { drop: [ALL] }
{{- end }}

{{- define "berth.placement" -}}
nodeSelector: {{ toJson .nodeSelector }}
tolerations: {{ toJson .tolerations }}
{{- end }}

{{- define "berth.pullSecrets" -}}
imagePullSecrets: [{{ range . }}{ name: {{ quote . }} }, {{ end }}]
{{- end }}

{{/* The server's variables, as JSON. The operator's own win over the second group, and may not name the first. */}}
{{- define "berth.variables" -}}
{{- $cluster := pick .Values.workspaces "image" "runtimeClass" "nodeSelector" "tolerations" "storageClass" "volumeSize" "scratchSize" "requests" }}
{{- $_ := set $cluster "namespace" (include "berth.workspaceNamespace" . | trimAll "\"") }}
{{- $_ := set $cluster "serverImage" .Values.image }}
{{- $variables := dict "BERTH_RUNTIME" "kubernetes" "BERTH_KUBERNETES" (toJson $cluster) "BERTH_HOST" "0.0.0.0" "BERTH_PORT" "8787" "BERTH_DATA_DIR" "/volume/data" "BERTH_CONFIG" "/etc/berth/berth.yaml" }}
{{- range $name, $_ := .Values.env }}
{{- if hasKey $variables $name }}{{ fail (printf "env.%s: the chart sets this one" $name) }}{{ end }}
{{- end }}
{{- with .Values.host }}{{ $_ := set $variables "BERTH_PUBLIC_URL" (printf "https://%s" .) }}{{ end }}
{{- with .Values.previewDomain }}{{ $_ := set $variables "BERTH_PREVIEW_DOMAIN" . }}{{ end }}
{{- if or .Values.ingress.enabled .Values.tunnel.enabled }}
{{- $_ := required "host: an ingress or a tunnel needs the name that clients use" .Values.host }}
{{- $_ := set $variables "BERTH_TRUSTED_PROXIES" "private,100.64.0.0/10" }}
{{- end }}
{{- range $name, $value := .Values.env }}
{{- /* As JSON, a large number keeps its digits. */}}
{{- $_ := set $variables $name (kindIs "string" $value | ternary $value (toJson $value)) }}
{{- end }}
{{- toJson $variables }}
{{- end }}
