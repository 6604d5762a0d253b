{{- $component := list . "worker" }}
{{- $redis := include "relist.storeSecret" (list . "redis") }}
{{- if $redis }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "relist.name" . }}-worker
  labels: {{- include "relist.labels" $component | nindent 4 }}
spec:
  replicas: {{ .Values.workers.replicas }}
  # Servers and workers must run the same version.
  strategy: { type: Recreate }
  selector:
    matchLabels: {{- include "relist.selector" $component | nindent 6 }}
  template:
    {{- include "relist.pod" $component | nindent 4 }}
      containers:
        - name: worker
          {{- include "relist.container" . | nindent 10 }}
          args: [worker]
          env:
            {{- include "relist.secretEnv" (list "RELIST_REDIS_URL" $redis "url") | nindent 12 }}
            {{- include "relist.env" .Values.workers.env | indent 12 }}
          resources: {{- toYaml .Values.workers.resources | nindent 12 }}
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: tmp
          emptyDir: {}
{{- end }}
