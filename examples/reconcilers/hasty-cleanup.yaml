# A Store is deleted, and another is made under its name.
apiVersion: example.com/v1
kind: Store
metadata: { name: orders, namespace: shop }
---
type: DELETED
object: { apiVersion: example.com/v1, kind: Store, metadata: { name: orders, namespace: shop } }
---
apiVersion: example.com/v1
kind: Store
metadata: { name: orders, namespace: shop }
