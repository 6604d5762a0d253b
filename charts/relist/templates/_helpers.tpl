{{/* Short enough for the longest suffix. */}}
{{- define "relist.name" -}}
{{- ternary .Release.Name (printf "%s-relist" .Release.Name) (contains "relist" .Release.Name) | trunc 50 | trimSuffix "-" }}
{{- end }}

{{- define "relist.secretName" -}}
{{- .Values.existingSecret | default (include "relist.name" .) }}
{{- end }}

{{- define "relist.url" -}}
http://{{ include "relist.name" . }}.{{ .Release.Namespace }}.svc:{{ .Values.service.port }}
{{- end }}

{{/* These two take a list of the root and the component. */}}
{{- define "relist.selector" -}}
app.kubernetes.io/name: relist
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "relist.labels" -}}
{{ include "relist.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{/* What every Pod has. Takes a list of the root and the component, and ends inside `spec`. */}}
{{- define "relist.pod" -}}
{{- $values := (first .).Values -}}
metadata:
  labels: {{- include "relist.labels" . | nindent 4 }}
  annotations:
    # Restarts the Pod when a URL changes.
    checksum/urls: {{ list $values.postgresql.url $values.redis.url | toJson | sha256sum | quote }}
    {{- with $values.podAnnotations }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  # A Service named relist would otherwise set RELIST_PORT.
  enableServiceLinks: false
  # The pause container then reaps the orphans of a killed replay, which Node would not.
  shareProcessNamespace: true
  automountServiceAccountToken: {{ eq (last .) "recorder" }}
  securityContext: {{- toYaml $values.podSecurityContext | nindent 4 }}
  {{- with $values.image.pullSecrets }}
  imagePullSecrets: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- range $field := list "nodeSelector" "tolerations" "affinity" }}
  {{- with get $values $field }}
  {{ $field }}: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- end }}
{{- end }}

{{/* What every container has. */}}
{{- define "relist.container" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion | toString) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{/* Takes a map of settings. Helm would print a large number as 2e+07. */}}
{{- define "relist.env" -}}
{{- range $name, $value := . }}
{{- if not (kindIs "invalid" $value) }}
- name: {{ $name }}
  value: {{ ternary (int64 $value) $value (kindIs "float64" $value) | quote }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes a list of a variable, a Secret and its key. */}}
{{- define "relist.secretEnv" -}}
- name: {{ index . 0 }}
  valueFrom:
    secretKeyRef: { name: {{ index . 1 | quote }}, key: {{ index . 2 }} }
{{- end }}

{{/* The Secret that has a store's URL, or nothing if it is not used. Takes a list of the root and `postgresql` or `redis`. */}}
{{- define "relist.storeSecret" -}}
{{- $store := get (first .).Values (last .) }}
{{- if $store.existingSecret }}{{ $store.existingSecret }}
{{- else if $store.url }}{{ include "relist.name" (first .) }}-{{ last . }}
{{- end }}
{{- end }}
