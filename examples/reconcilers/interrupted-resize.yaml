# A Broker's volume grows.
apiVersion: example.com/v1
kind: Broker
metadata: { name: orders, namespace: shop }
spec: { storage: 10Gi }
---
apiVersion: example.com/v1
kind: Broker
metadata: { name: orders, namespace: shop }
spec: { storage: 15Gi }
