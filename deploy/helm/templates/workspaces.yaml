{{- $namespace := include "berth.workspaceNamespace" . }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ $namespace }}
  labels:
    pod-security.kubernetes.io/enforce: restricted
  # It holds every workspace's files.
  annotations: { helm.sh/resource-policy: keep }
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: workspace
  namespace: {{ $namespace }}
automountServiceAccountToken: false
{{ include "berth.pullSecrets" .Values.workspaces.imagePullSecrets }}
---
# All that the server may do in the cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: server
  namespace: {{ $namespace }}
rules:
  - { apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, delete] }
  - { apiGroups: [""], resources: [pods/exec], verbs: [get, create] }
  - { apiGroups: [""], resources: [persistentvolumeclaims], verbs: [list, create, patch, delete] }
  - { apiGroups: [""], resources: [events], verbs: [list] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: server
  namespace: {{ $namespace }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: server }
subjects:
  - { kind: ServiceAccount, name: {{ .Release.Name }}, namespace: {{ .Release.Namespace | quote }} }
{{- with .Values.workspaces.quota }}
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: workspaces
  namespace: {{ $namespace }}
spec:
  hard: {{ toJson . }}
{{- end }}
