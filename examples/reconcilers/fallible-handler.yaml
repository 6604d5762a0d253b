# A Release waits for its Template.
apiVersion: example.com/v1
kind: Release
metadata: { name: checkout, namespace: shop }
spec: { template: web }
---
apiVersion: example.com/v1
kind: Template
metadata: { name: web, namespace: shop }
spec: { chart: web-1.0.0 }
