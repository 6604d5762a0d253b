# A Workspace's dashboard is turned off.
apiVersion: example.com/v1
kind: Workspace
metadata: { name: data, namespace: teams }
spec: { dashboard: true }
---
apiVersion: example.com/v1
kind: Workspace
metadata: { name: data, namespace: teams }
spec: { dashboard: false }
