{{- $name := include "relist.name" . }}
{{- if not .Values.existingSecret }}
{{- $stored := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "relist.labels" (list . "server") | nindent 4 }}
data:
  {{- range $key := list "token" "append-token" "read-token" "secret-key" }}
  {{ $key }}: {{ get $stored $key | default (randAlphaNum 40 | b64enc) | quote }}
  {{- end }}
{{- end }}
{{- range $store := list "postgresql" "redis" }}
{{- with (get $.Values $store).url }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}-{{ $store }}
  labels: {{- include "relist.labels" (list $ "server") | nindent 4 }}
data:
  url: {{ b64enc . | quote }}
{{- end }}
{{- end }}
