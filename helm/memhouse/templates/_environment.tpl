{{/* Takes a list: the variable, the Secret and its key. */}}
{{- define "memhouse.secret" }}
- name: {{ index . 0 }}
  valueFrom:
    secretKeyRef: {name: {{ index . 1 | quote }}, key: {{ index . 2 }}}
{{- end }}

{{/* Takes a map of variables, and leaves out the empty ones. */}}
{{- define "memhouse.variables" }}
{{- range $name, $value := . }}
{{- if ne (toString $value) "" }}
- {name: {{ $name }}, value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}}
{{- end }}
{{- end }}
{{- end }}

{{/* A pod is given only the secrets that its service needs. */}}
{{- define "memhouse.environment" }}
{{- $values := .root.Values }}
{{- $service := .workload.service }}
{{- $plain := dict
  "MEMHOUSE_HEALTH_LISTEN" "[::]:4002"
  "MEMHOUSE_METRICS_LISTEN" "0.0.0.0:4003"
  "MEMHOUSE_DRAIN_SECONDS" $values.drainSeconds }}
{{- range .workload.calls }}
{{- $address := printf "%s-%s.%s.svc:4001" (include "memhouse.name" $.root) . $.root.Release.Namespace }}
{{- $_ := set $plain (printf "MEMHOUSE_%s_ADDRESS" (upper .)) $address }}
{{- end }}

{{- if eq $service "gateway" }}
{{- $_ := set $plain "MEMHOUSE_HTTP_LISTEN" "0.0.0.0:4000" }}
{{- else }}
{{- include "memhouse.secret" (list "MEMHOUSE_DATABASE_URL" $values.database.secret $service) }}
{{- if and (eq $service "projection") $values.database.replicasKey (not .workload.lane) }}
{{- include "memhouse.secret" (list "MEMHOUSE_DATABASE_REPLICA_URLS" $values.database.secret $values.database.replicasKey) }}
{{- end }}
{{- include "memhouse.natsEnvironment" $values.nats }}
{{- include "memhouse.secret" (list "MEMHOUSE_SIGNING_KEY" $values.keys.secret "signing-key") }}
{{- $_ := mergeOverwrite $plain (dict
  "MEMHOUSE_GRPC_LISTEN" "[::]:4001"
  "MEMHOUSE_DATABASE_POOL_SIZE" $values.database.poolSize
  "MEMHOUSE_DATABASE_PREPARED_STATEMENTS" (toString $values.database.preparedStatements)
  "MEMHOUSE_NATS_REPLICAS" $values.nats.replicas
  "MEMHOUSE_RATE_LIMIT" $values.rateLimit.perSecond
  "MEMHOUSE_RATE_BURST" $values.rateLimit.burst) }}
{{- end }}

{{- if and (has $service (list "admin" "portability")) (not .workload.lane) }}
{{- include "memhouse.secret" (list "MEMHOUSE_OPERATOR_KEY" $values.keys.secret "operator-key") }}
{{- /* So that commands that are run in this pod find their service. */}}
{{- $_ := set $plain (printf "MEMHOUSE_%s_ADDRESS" (upper $service)) "127.0.0.1:4001" }}
{{- end }}

{{- if eq $service "document" }}
{{- if $values.blobs.secret }}
{{- include "memhouse.secret" (list "MEMHOUSE_BLOB_S3_ACCESS_KEY" $values.blobs.secret "access-key") }}
{{- include "memhouse.secret" (list "MEMHOUSE_BLOB_S3_SECRET_KEY" $values.blobs.secret "secret-key") }}
{{- end }}
{{- $_ := mergeOverwrite $plain (dict
  "MEMHOUSE_BLOB_S3_URL" (required "Set blobs.url to https://HOST/BUCKET/PREFIX." $values.blobs.url)
  "MEMHOUSE_BLOB_S3_VIRTUAL_HOSTED" (ternary "true" "" $values.blobs.virtualHosted)
  "MEMHOUSE_BLOB_S3_REGION" $values.blobs.region) }}
{{- end }}

{{- /* The projection service answers questions with the model. Its lane only indexes. */}}
{{- if or (has $service (list "extraction" "admin")) (and (eq $service "projection") (not .workload.lane)) }}
{{- with $values.model }}
{{- if and (eq .provider "local") (or .baseUrl .ingest .verifier .dream .secret) }}{{ fail "With model.provider local, leave the other model values empty." }}{{ end }}
{{- if .secret }}{{ include "memhouse.secret" (list "MEMHOUSE_MODEL_API_KEY" .secret "api-key") }}{{ end }}
{{- $_ := mergeOverwrite $plain (dict
  "MEMHOUSE_MODEL_PROVIDER" (required "Set model.provider to openai or local." .provider)
  "MEMHOUSE_MODEL_BASE_URL" .baseUrl
  "MEMHOUSE_MODEL_INGEST" .ingest
  "MEMHOUSE_MODEL_VERIFIER" .verifier
  "MEMHOUSE_MODEL_DREAM" .dream) }}
{{- end }}
{{- end }}

{{- if has $service (list "projection" "admin") }}
{{- with $values.embedding }}
{{- if and (eq .provider "local") (or .baseUrl .secret (not (has .model (list "" "english" "multilingual")))) }}{{ fail "With embedding.provider local, embedding.model is english or multilingual, and the other embedding values are empty." }}{{ end }}
{{- if .secret }}{{ include "memhouse.secret" (list "MEMHOUSE_EMBEDDING_API_KEY" .secret "api-key") }}{{ end }}
{{- $_ := mergeOverwrite $plain (dict
  "MEMHOUSE_EMBEDDING_PROVIDER" .provider
  "MEMHOUSE_EMBEDDING_BASE_URL" .baseUrl
  "MEMHOUSE_EMBEDDING_MODEL" .model) }}
{{- end }}
{{- end }}

{{- if $values.tls.secret }}
{{- $_ := mergeOverwrite $plain (dict
  "MEMHOUSE_TLS_CA_FILE" "/etc/memhouse/tls/ca.crt"
  "MEMHOUSE_TLS_CERT_FILE" "/etc/memhouse/tls/tls.crt"
  "MEMHOUSE_TLS_KEY_FILE" "/etc/memhouse/tls/tls.key"
  "MEMHOUSE_TLS_SERVER_NAME" $values.tls.serverName
  "MEMHOUSE_TLS_MUTUAL" (toString $values.tls.mutual)) }}
{{- end }}

{{- if $values.telemetry.otlpUrl }}
{{- $_ := mergeOverwrite $plain (dict
  "MEMHOUSE_OTLP_URL" $values.telemetry.otlpUrl
  "OTEL_TRACES_SAMPLER" "parentbased_traceidratio"
  "OTEL_TRACES_SAMPLER_ARG" (toJson $values.telemetry.sampleRatio)) }}
{{- end }}

{{- range list $values.settings .workload.settings }}
{{- range $name, $value := . }}
{{- if regexMatch "_KEY$|^MEMHOUSE_(DATABASE|NATS)_URL$|_REPLICA_URLS$" $name }}{{ fail (printf "%s belongs in a Secret, not in settings." $name) }}{{ end }}
{{- $_ := set $plain $name $value }}
{{- end }}
{{- end }}
{{- include "memhouse.variables" $plain }}
{{- with .workload.env }}
{{ toYaml . }}
{{- end }}
{{- end }}
