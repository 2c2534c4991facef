{{- $scaled := false }}
{{- range $lane, $own := .Values.lanes }}
{{- with $own.autoscaling }}
{{- $scaled = true }}
{{- if gt (int .min) (int .max) }}{{ fail (printf "lanes.%s.autoscaling.min is above its max." $lane) }}{{ end }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ include "memhouse.name" $ }}-lane-{{ $lane }}
  labels:
    {{- include "memhouse.labels" $ | nindent 4 }}
spec:
  scaleTargetRef:
    name: {{ include "memhouse.name" $ }}-lane-{{ $lane }}
  minReplicaCount: {{ .min }}
  maxReplicaCount: {{ .max }}
  pollingInterval: 10
  triggers:
    # A stream holds only a few of each Account's jobs. The backlog is in the ledger.
    - type: postgresql
      metadata:
        query: SELECT ledger.due_backlog('{{ $lane }}')
        targetQueryValue: {{ .jobsPerReplica | default 20 | int | quote }}
      authenticationRef:
        name: {{ include "memhouse.name" $ }}
{{- end }}
{{- end }}
{{- if $scaled }}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: {{ include "memhouse.name" . }}
  labels:
    {{- include "memhouse.labels" . | nindent 4 }}
spec:
  secretTargetRef:
    - {parameter: connection, name: {{ .Values.database.secret | quote }}, key: scaler}
{{- end }}
