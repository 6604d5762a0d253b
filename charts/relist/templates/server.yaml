{{- $name := include "relist.name" . }}
{{- $component := list . "server" }}
{{- $secret := include "relist.secretName" . }}
{{- $postgresql := include "relist.storeSecret" (list . "postgresql") }}
{{- $redis := include "relist.storeSecret" (list . "redis") }}
{{- if and (gt (int .Values.server.replicas) 1) (not $postgresql) }}
{{- fail "server.replicas above 1 needs postgresql.url or postgresql.existingSecret: SQLite has one server." }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "relist.labels" $component | nindent 4 }}
spec:
  replicas: {{ .Values.server.replicas }}
  # SQLite has one server, and two versions must not share a database.
  strategy: { type: Recreate }
  selector:
    matchLabels: {{- include "relist.selector" $component | nindent 6 }}
  template:
    {{- include "relist.pod" $component | nindent 4 }}
      containers:
        - name: server
          {{- include "relist.container" . | nindent 10 }}
          args: [serve, --host=0.0.0.0, --port=3000, --data=/data, --reconcilers=/reconcilers]
          ports:
            - { name: http, containerPort: 3000 }
          env:
            {{- include "relist.secretEnv" (list "RELIST_TOKEN" $secret "token") | nindent 12 }}
            {{- include "relist.secretEnv" (list "RELIST_APPEND_TOKEN" $secret "append-token") | nindent 12 }}
            {{- include "relist.secretEnv" (list "RELIST_READ_TOKEN" $secret "read-token") | nindent 12 }}
            {{- include "relist.secretEnv" (list "RELIST_SECRET_KEY" $secret "secret-key") | nindent 12 }}
            {{- with $postgresql }}{{ include "relist.secretEnv" (list "RELIST_DATABASE_URL" . "url") | nindent 12 }}{{ end }}
            {{- with $redis }}{{ include "relist.secretEnv" (list "RELIST_REDIS_URL" . "url") | nindent 12 }}{{ end }}
            {{- include "relist.env" .Values.server.env | indent 12 }}
          {{- with .Values.server.envFrom }}
          envFrom: {{- toYaml . | nindent 12 }}
          {{- end }}
          # It listens only after its migrations.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          resources: {{- toYaml .Values.server.resources | nindent 12 }}
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: reconcilers, mountPath: /reconcilers, readOnly: true }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: data
          {{- if $postgresql }}
          emptyDir: {}
          {{- else }}
          persistentVolumeClaim: { claimName: {{ .Values.persistence.existingClaim | default $name }} }
          {{- end }}
        - name: reconcilers
          {{- .Values.reconcilers.volume | default (dict "emptyDir" dict) | toYaml | nindent 10 }}
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "relist.labels" $component | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "relist.selector" $component | nindent 4 }}
  ports:
    - { name: http, port: {{ .Values.service.port }}, targetPort: http }
{{- if not (or $postgresql .Values.persistence.existingClaim) }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  labels: {{- include "relist.labels" $component | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.persistence.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: { storage: {{ .Values.persistence.size | quote }} }
{{- end }}
