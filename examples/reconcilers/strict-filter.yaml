# A Site's metrics are turned off by a label.
apiVersion: example.com/v1
kind: Site
metadata: { name: lisbon, namespace: fleet }
spec: { url: 'https://lisbon.example.com' }
---
apiVersion: example.com/v1
kind: Site
metadata: { name: lisbon, namespace: fleet, labels: { metrics: disabled } }
spec: { url: 'https://lisbon.example.com' }
