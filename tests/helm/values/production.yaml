image: {repository: registry.example/memhouse, tag: "0.2.0", pullSecrets: [registry]}
database: {preparedStatements: false}
nats: {replicas: 3}
blobs: {url: "https://s3.example/memhouse/blobs", region: eu-west-1}
model: {provider: openai, baseUrl: "https://llm.example/v1", ingest: small, dream: large, secret: llm}
embedding: {provider: openai, baseUrl: "https://llm.example/v1", model: vectors, secret: llm}
tls: {secret: memhouse-tls}
settings: {MEMHOUSE_MODEL_CONTEXT_TOKENS: 1000000, MEMHOUSE_DREAM_SYNTHESIS: false}
lanes:
  ingest:
    autoscaling: {min: 2, max: 20, jobsPerReplica: 50}
    settings: {MEMHOUSE_INGEST_QUEUE_LIMIT: 32}
  dream:
    autoscaling: {min: 0, max: 2}
networkPolicy:
  gatewayFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingress}}}]
  metricsFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
  grpcFrom: [{podSelector: {matchLabels: {app: agent}}}]
  egress: [{to: [{ipBlock: {cidr: 10.0.0.0/8}}], ports: [{port: 5432}, {port: 4222}, {port: 443}]}]
telemetry: {otlpUrl: "http://collector.example:4318", prometheusOperator: true, labels: {release: kube}}
