# Somebody deletes a Tunnel's EndpointSlice.
apiVersion: example.com/v1
kind: Tunnel
metadata: { name: db, namespace: shop }
spec: { port: 5432 }
---
type: DELETED
object:
  apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  metadata: { name: db, namespace: shop }
