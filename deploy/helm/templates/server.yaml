{{- $labels := include "berth.labels" (list . "server") }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
data:
  berth.yaml: {{ toYaml .Values.config | quote }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
  annotations: { helm.sh/resource-policy: keep }
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.server.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: { storage: {{ .Values.server.volumeSize }} }
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector: {{- $labels | nindent 4 }}
  ports: [{ name: http, port: 8787, targetPort: http }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  # One process holds the data folder. Workspaces run on while it is replaced.
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
      annotations:
        berth.config: {{ toYaml .Values.config | sha256sum | quote }}
        {{- with .Values.server.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      # The variables of a service named berth would be taken for settings.
      enableServiceLinks: false
      # The pause process is then process 1, so that signals have their usual effect on the server.
      shareProcessNamespace: true
      {{- include "berth.pullSecrets" .Values.imagePullSecrets | nindent 6 }}
      {{- include "berth.placement" .Values.server | nindent 6 }}
      securityContext:
        {{- include "berth.podSecurity" 1000 | nindent 8 }}
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - name: server
          image: {{ .Values.image | quote }}
          workingDir: /volume
          env:
            {{- range $name, $value := include "berth.variables" . | fromJson }}
            - { name: {{ quote $name }}, value: {{ toJson $value }} }
            {{- end }}
            {{- with .Values.metrics.tokenSecret }}
            - name: BERTH_METRICS_TOKEN
              valueFrom:
                secretKeyRef: { name: {{ quote . }}, key: token }
            {{- end }}
          {{- with .Values.existingSecret }}
          envFrom:
            - secretRef: { name: {{ quote . }} }
          {{- end }}
          ports: [{ name: http, containerPort: 8787 }]
          {{- if .Values.maintenance }}
          command: [sleep, infinity]
          {{- else }}
          # A migration may take minutes. /health does not depend on the API server, so its outage restarts nothing.
          startupProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 2
            timeoutSeconds: 10
            failureThreshold: 300
          readinessProbe:
            httpGet: { path: /health, port: http }
            timeoutSeconds: 10
          livenessProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 30
            timeoutSeconds: 20
            failureThreshold: 4
          {{- end }}
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{ toJson .Values.server.resources }}
          securityContext: {{- include "berth.containerSecurity" . | nindent 12 }}
          volumeMounts:
            - { name: volume, mountPath: /volume }
            - { name: config, mountPath: /etc/berth, readOnly: true }
            - { name: control, mountPath: /run/berth }
            - { name: temporary, mountPath: /tmp }
      volumes:
        - { name: volume, persistentVolumeClaim: { claimName: {{ .Release.Name }} } }
        - { name: config, configMap: { name: {{ .Release.Name }} } }
        - { name: control, emptyDir: {} }
        - { name: temporary, emptyDir: {} }
