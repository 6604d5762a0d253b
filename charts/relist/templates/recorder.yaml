{{- if .Values.recorder.enabled }}
{{- $name := printf "%s-recorder" (include "relist.name" .) }}
{{- $component := list . "recorder" }}
{{- $secret := include "relist.secretName" . }}
{{- $kinds := list }}
{{- $rules := list }}
{{- range $group, $plurals := .Values.recorder.kinds }}
{{- if $plurals }}
{{- $apiGroup := ternary "" $group (eq $group "core") }}
{{- $rules = append $rules (dict "apiGroups" (list $apiGroup) "resources" $plurals "verbs" (list "list" "watch")) }}
{{- range $plurals }}{{ $kinds = append $kinds (list . $apiGroup | compact | join ".") }}{{ end }}
{{- end }}
{{- end }}
{{- if not $kinds }}{{ fail "recorder.kinds is empty. Name some, or set recorder.enabled to false." }}{{ end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  labels: {{- include "relist.labels" $component | nindent 4 }}
{{- /* The empty namespace stands for the cluster. */}}
{{- range $namespace := .Values.recorder.namespaces | default (list "") }}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
{{- /* Releases of one name in two namespaces must not share it. */}}
{{- $metadata := dict "name" (printf "%s:%s" $.Release.Namespace $name) "labels" (include "relist.labels" $component | fromYaml) }}
{{- if $namespace }}{{ $_ := set $metadata "namespace" (toString $namespace) }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- toYaml $rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $metadata.name | quote }} }
subjects:
  - { kind: ServiceAccount, name: {{ $name }}, namespace: {{ $.Release.Namespace | quote }} }
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "relist.labels" $component | nindent 4 }}
spec:
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: {{- include "relist.selector" $component | nindent 6 }}
  template:
    {{- include "relist.pod" $component | nindent 4 }}
      serviceAccountName: {{ $name }}
      # The recorder exits if the server is away when it starts.
      initContainers:
        - name: wait-for-server
          {{- include "relist.container" . | nindent 10 }}
          command:
            - node
            - --input-type=module
            - --eval
            - while (!(await fetch(process.argv[1]).catch(() => ({}))).ok) await new Promise((go) => setTimeout(go, 1000));
            - {{ include "relist.url" . }}/readyz
          resources: {{- toYaml .Values.recorder.resources | nindent 12 }}
      containers:
        - name: recorder
          {{- include "relist.container" . | nindent 10 }}
          args:
            - record
            - --kinds={{ join "," $kinds }}
            {{- with .Values.recorder.namespaces }}
            - --namespace={{ join "," . }}
            {{- end }}
            - --append={{ include "relist.url" . }}/api/v1/logs/name:{{ .Values.recorder.logName | urlquery | replace "+" "%20" }}/events
          env:
            {{- include "relist.secretEnv" (list "RELIST_APPEND_TOKEN" $secret "append-token") | nindent 12 }}
            {{- include "relist.secretEnv" (list "RELIST_READ_TOKEN" $secret "read-token") | nindent 12 }}
            {{- include "relist.secretEnv" (list "RELIST_SECRET_KEY" $secret "secret-key") | nindent 12 }}
          resources: {{- toYaml .Values.recorder.resources | nindent 12 }}
{{- end }}
