# docs/how-to/deploy-on-kubernetes.md says how to install this. No secret is ever a value: each
# `secret` below names a Secret in the release's namespace.

image:
  repository: memhouse  # built from deploy/Dockerfile
  tag: ""  # by default, the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []

keys:
  secret: memhouse-keys  # signing-key and operator-key, of 32 or more characters each

database:
  # A postgresql:// URL under each of these keys: migrate, ingest, extraction, governance,
  # document, projection, portability and admin; and scaler, if a lane is autoscaled.
  secret: memhouse-database
  poolSize: 10
  preparedStatements: true  # false behind a PgBouncer that does not track them
  # A key of that Secret, with streaming replicas' URLs for projection, separated by commas.
  replicasKey: ""

nats:
  secret: memhouse-nats  # url, which may list several servers with commas
  credsSecret: ""  # nats.creds, a user's credentials file
  tlsSecret: ""  # ca.crt, for a private authority; with `mutual`, tls.crt and tls.key too
  mutual: false
  replicas: 1  # of each stream; 3 on a cluster

blobs:
  url: ""  # https://HOST/BUCKET/PREFIX
  region: ""
  virtualHosted: false  # the URL is https://BUCKET.HOST/PREFIX
  # access-key and secret-key. With "", the pods use the role of their service account or node.
  secret: memhouse-blobs

# For the only pods that use the bucket: those of the document service and the connector lane.
serviceAccount:
  create: false
  name: ""  # of an existing one; or of the created one, by default RELEASE-document
  annotations: {}  # such as eks.amazonaws.com/role-arn

model:
  provider: ""  # openai or local
  baseUrl: ""
  ingest: ""
  verifier: ""
  dream: ""
  secret: ""  # api-key

embedding:
  provider: local
  baseUrl: ""
  model: ""  # with local: english, or multilingual if your image has downloaded it
  secret: ""  # api-key

tls:
  # tls.crt, tls.key and ca.crt, as cert-manager writes them. The certificate is for the name
  # `serverName`, and with `mutual` for client authentication too.
  secret: ""
  serverName: memhouse
  mutual: true

rateLimit:
  perSecond: 100  # for each credential, across all replicas; 0 for no limit
  burst: 200

drainSeconds: 25

# Any other variable of docs/reference/settings.md, for every pod, such as
# MEMHOUSE_LEASE_SECONDS: "30".
settings: {}

# What each service and lane has unless it gives its own.
defaults:
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 192Mi}
  settings: {}
  # For a proxy or a private CA in front of the models, see docs/reference/model-endpoints.md.
  env: []  # in Kubernetes' own form, as for a secret that MEMHOUSE_ALLOWED_SECRETS lists
  volumes: []
  volumeMounts: []
  serviceAccountName: ""  # an existing one
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# Extraction answers no calls, so it has only its two lanes.
services:
  gateway:
    resources:
      requests: {cpu: 250m, memory: 192Mi}
  ingest:
    resources:
      requests: {cpu: 250m, memory: 192Mi}
  governance:
    resources:
      requests: {cpu: 250m, memory: 192Mi}
  document:
    resources:
      requests: {cpu: 250m, memory: 1Gi}
  projection:
    resources:
      requests: {cpu: 500m, memory: 512Mi}
  portability: {}
  admin:
    resources:
      requests: {cpu: 100m, memory: 384Mi}

# The parse lane has no Deployment: the pods of the document service and the connector lane work it.
# A lane may have `autoscaling: {min: 1, max: 10, jobsPerReplica: 20}`, which needs KEDA.
lanes:
  ingest:
    resources:
      requests: {cpu: 250m, memory: 384Mi}
  dream: {replicas: 1}
  governance: {replicas: 1}
  lifecycle: {replicas: 1}
  connector:
    replicas: 1
    resources:
      requests: {cpu: 250m, memory: 1Gi}
  projection:
    resources:
      requests: {cpu: 500m, memory: 512Mi}
  portability: {replicas: 1}
  reconciler: {replicas: 1}
  webhook: {replicas: 1}

gateway:
  type: ClusterIP
  port: 80
  annotations: {}

networkPolicy:
  enabled: true
  # Each is a list of NetworkPolicy peers.
  gatewayFrom: []  # empty lets anybody reach the gateway
  metricsFrom: []  # empty lets anybody read the metrics
  grpcFrom: []  # who may call the services besides those that need to
  # NetworkPolicy egress rules for PostgreSQL, NATS, S3, the models, webhooks and the collector.
  # With any, pods can reach only those, DNS and each other.
  egress: []

telemetry:
  otlpUrl: ""  # an OTLP/HTTP collector, such as http://collector:4318
  sampleRatio: 0.1
  prometheusOperator: false  # makes a PodMonitor and a PrometheusRule
  labels: {}  # for those two
