{{- with .Values.networkPolicy }}
{{- if .enabled }}
{{- $policy := . }}
{{- $workloads := include "memhouse.workloads" $ | fromYaml }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "memhouse.name" $ }}
  labels:
    {{- include "memhouse.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "memhouse.selector" $ | nindent 6 }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  ingress:
    - ports: [{port: metrics}]
      from: {{ toJson .metricsFrom }}
  {{- if .egress }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - ports: [{port: 4001}]
      to:
        - podSelector:
            matchLabels:
              {{- include "memhouse.selector" $ | nindent 14 }}
    {{- range .egress }}
    - {{ toJson . }}
    {{- end }}
  {{- end }}
{{- range $service, $_ := $.Values.services }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "memhouse.name" $ }}-{{ $service }}
  labels:
    {{- include "memhouse.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "memhouse.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $service }}
  policyTypes: [Ingress]
  ingress:
    {{- if eq $service "gateway" }}
    - ports: [{port: http}]
      from: {{ toJson $policy.gatewayFrom }}
    {{- else }}
    - ports: [{port: grpc}]
      from:
        - podSelector:
            matchLabels:
              {{- include "memhouse.selector" $ | nindent 14 }}
            matchExpressions:
              - key: app.kubernetes.io/component
                operator: In
                values:
                  {{- range $component, $workload := $workloads }}
                  {{- if has $service .calls }}
                  - {{ $component }}
                  {{- end }}
                  {{- end }}
        {{- range $policy.grpcFrom }}
        - {{ toJson . }}
        {{- end }}
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
