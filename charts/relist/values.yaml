# No image is published. Build the Dockerfile, and push it where the cluster can pull from.
image:
  repository: relist
  # The chart's appVersion if empty.
  tag: ''
  pullPolicy: IfNotPresent
  pullSecrets: []

# A Secret with the keys token, append-token, read-token and secret-key. If empty, one is generated at the first install.
existingSecret: ''

server:
  # More than one needs PostgreSQL.
  replicas: 1
  # Settings, as docs/operations.md lists them. Kubernetes kills a whole container that passes its memory limit, so these
  # stop a greedy reconciler sooner.
  env:
    RELIST_THREADS: 2
    RELIST_CONCURRENT_REPLAYS: 2
    RELIST_MAX_WORKER_MEMORY_MB: 1024
    RELIST_MAX_REPLAY_MEMORY_MB: 1536
  # For settings that are secret, such as RELIST_WEBHOOK_URLS.
  envFrom: []
  resources:
    requests: { cpu: 250m, memory: 1Gi }
    limits: { memory: 6Gi }

service:
  type: ClusterIP
  port: 3000
  annotations: {}

# The volume for SQLite. It is not made with PostgreSQL, and it outlives `helm uninstall`.
persistence:
  size: 20Gi
  storageClass: ''
  existingClaim: ''

# Give the URL, or the name of a Secret that has it under the key `url`.
postgresql:
  url: ''
  existingSecret: ''
redis:
  url: ''
  existingSecret: ''

# They run if there is a Redis.
workers:
  replicas: 2
  env:
    RELIST_THREADS: 2
    RELIST_MAX_WORKER_MEMORY_MB: 1024
    RELIST_MAX_REPLAY_MEMORY_MB: 1536
  resources:
    requests: { cpu: 500m, memory: 512Mi }
    limits: { memory: 4Gi }

reconcilers:
  # The source of a volume of modules, such as { configMap: { name: my-reconcilers } }.
  volume: {}

recorder:
  enabled: true
  logName: cluster
  # What it records, and all that it may list and watch: plurals by API group. `core` is the group without a name.
  # Secrets are left out, since whoever can list them can read them.
  kinds:
    core: [configmaps, events, persistentvolumeclaims, pods, services]
    apps: [daemonsets, deployments, replicasets, statefulsets]
    batch: [cronjobs, jobs]
    discovery.k8s.io: [endpointslices]
    networking.k8s.io: [ingresses]
  # With some, it gets a Role in each and no ClusterRole, so the kinds must be namespaced.
  namespaces: []
  resources:
    requests: { cpu: 50m, memory: 256Mi }
    limits: { memory: 1Gi }

# Needs the Prometheus operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

# On OpenShift, set the three ids to null: it assigns its own.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
