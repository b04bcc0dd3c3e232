# The server's image, built from Dockerfile. Give each build a tag of its own.
image: ""
imagePullSecrets: []

# The name that clients use, such as berth.example.com. Empty: reach Berth with `kubectl port-forward`.
host: ""
# Previews are <label>.<this>, or follow a pattern such as *-berth.example.com.
previewDomain: ""

# Variables of docs/reference/settings.md.
env: {}
# A secret of yours whose keys become variables too, such as NOTION_TOKEN.
existingSecret: ""
# What config/berth.yaml holds elsewhere.
config: {}
# Keeps the server's pod but not the server running, for `berth restore` and `berth uninstall`.
maintenance: false

server:
  # Holds the database, the audit log, every workspace's checkpoints, and backups until you copy them away.
  volumeSize: 50Gi
  storageClass: ""
  resources:
    requests: { cpu: 100m, memory: 512Mi }
    limits: { memory: 2Gi }
  nodeSelector: {}
  tolerations: []
  podAnnotations: {}

workspaces:
  # Built from sandbox-image/Dockerfile.
  image: ""
  # Secrets in the workspaces' namespace. They must pull the server's image too.
  imagePullSecrets: []
  # The chart makes it. Empty: <release>-workspaces.
  namespace: ""
  # Such as gvisor or kata.
  runtimeClass: ""
  nodeSelector: {}
  tolerations: []
  storageClass: ""
  # Holds the files, the home folder and process logs. Keep it above BERTH_DISK_MB.
  volumeSize: 20Gi
  # What a workspace may write elsewhere, as in /tmp, before it is evicted.
  scratchSize: 10Gi
  # What the scheduler keeps free for each. The limits are those of the workspace's own settings.
  requests: { memoryMb: 512, cpus: 0.1 }
  # A ResourceQuota for all of them, such as { pods: 200, requests.storage: 2Ti }.
  quota: {}
  # Pods against which each new workspace tests the network's fence. With none ready, no workspace starts.
  witnesses: 2
  # What a workspace with `network: full` may not reach. Add your cluster's ranges if they lie outside these.
  closedRanges: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]

ingress:
  enabled: false
  className: ""
  # A certificate for `host` and for the previews' wildcard. Empty: TLS ends before the ingress.
  tlsSecret: ""
  # Lift your controller's limit on the size of a request, and let a reply take an hour.
  annotations: {}

# A named Cloudflare tunnel, in place of an ingress.
tunnel:
  enabled: false
  # A secret of yours, with the tunnel's token under the key `token`.
  tokenSecret: ""
  image: cloudflare/cloudflared:2026.8.2

metrics:
  # A secret of yours, with a token for /metrics under the key `token`.
  tokenSecret: ""
  # For the Prometheus operator.
  serviceMonitor:
    enabled: false
    labels: {}
