{{- $namespace := include "berth.workspaceNamespace" . }}
# No connection in or out. The server reaches a workspace by exec, and relays its connections under the network mode.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: fence
  namespace: {{ $namespace }}
  # Workspaces outlive `helm uninstall`, so their fence must too.
  annotations: { helm.sh/resource-policy: keep }
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: full-network
  namespace: {{ $namespace }}
spec:
  podSelector:
    matchLabels: { berth.network: full }
  policyTypes: [Egress]
  egress:
    - to:
        - ipBlock: { cidr: 0.0.0.0/0, except: {{ toJson .Values.workspaces.closedRanges }} }
    - to:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: kube-system }
      ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
---
# A new pod tries three ports of a witness. Both sides allow 7001, only the witness 7002, and only the pod 7003.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-witnesses
  namespace: {{ $namespace }}
spec:
  podSelector:
    matchExpressions: [{ key: berth.role, operator: In, values: [workspace, job] }]
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: { berth.role: witness }
      ports: [{ port: 7001 }, { port: 7003 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: witnesses
  namespace: {{ $namespace }}
spec:
  podSelector:
    matchLabels: { berth.role: witness }
  policyTypes: [Ingress]
  ingress:
    - from: [{ podSelector: {} }]
      ports: [{ port: 7001 }, { port: 7002 }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: witness
  namespace: {{ $namespace }}
spec:
  replicas: {{ .Values.workspaces.witnesses }}
  selector:
    matchLabels: { berth.role: witness }
  template:
    metadata:
      labels: { berth.role: witness }
    spec:
      serviceAccountName: workspace
      enableServiceLinks: false
      {{- include "berth.placement" .Values.workspaces | nindent 6 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { berth.role: witness }
      securityContext: {{- include "berth.podSecurity" 1000 | nindent 8 }}
      containers:
        - name: witness
          image: {{ .Values.image | quote }}
          command: [node, /app/dist/server/pod.js, --serve]
          resources:
            requests: { cpu: 10m, memory: 32Mi }
            limits: { cpu: "1", memory: 128Mi }
          securityContext: {{- include "berth.containerSecurity" . | nindent 12 }}
