{{- if .Values.serviceMonitor.enabled }}
{{- $component := list . "server" }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "relist.name" . }}
  labels:
    {{- include "relist.labels" $component | nindent 4 }}
    {{- with .Values.serviceMonitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "relist.selector" $component | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
      authorization:
        credentials: { name: {{ include "relist.secretName" . }}, key: read-token }
{{- end }}
