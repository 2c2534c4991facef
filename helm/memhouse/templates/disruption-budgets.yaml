{{- range $component, $_ := include "memhouse.workloads" . | fromYaml }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "memhouse.name" $ }}-{{ $component }}
  labels:
    {{- include "memhouse.labels" $ | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow  # or a database outage would block a node's drain
  selector:
    matchLabels:
      {{- include "memhouse.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $component }}
{{- end }}
