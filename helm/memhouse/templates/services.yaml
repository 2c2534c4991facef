{{- range $service, $_ := .Values.services }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "memhouse.name" $ }}-{{ $service }}
  labels:
    {{- include "memhouse.labels" $ | nindent 4 }}
  {{- if eq $service "gateway" }}
  annotations: {{ toJson $.Values.gateway.annotations }}
  {{- end }}
spec:
  selector:
    {{- include "memhouse.selector" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $service }}
  {{- if eq $service "gateway" }}
  type: {{ $.Values.gateway.type }}
  ports:
    - {name: http, port: {{ $.Values.gateway.port }}, targetPort: http}
  {{- else }}
  clusterIP: None  # a caller sees every replica, and spreads its calls over them
  publishNotReadyAddresses: true  # or after a database outage, callers would wait on DNS
  ports:
    - {name: grpc, port: 4001, targetPort: grpc, appProtocol: grpc}
  {{- end }}
{{- end }}
