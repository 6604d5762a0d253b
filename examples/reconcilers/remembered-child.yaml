# Somebody replaces a Site's Route.
apiVersion: example.com/v1
kind: Site
metadata: { name: lisbon, namespace: fleet }
spec: { host: lisbon.example.com }
---
type: DELETED
object: { apiVersion: example.com/v1, kind: Route, metadata: { name: lisbon, namespace: fleet } }
---
apiVersion: example.com/v1
kind: Route
metadata: { name: lisbon, namespace: fleet }
spec: { host: test.example.com }
