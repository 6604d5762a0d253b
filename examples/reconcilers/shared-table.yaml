# Two namespaces have a Rule each.
apiVersion: example.com/v1
kind: Rule
metadata: { name: cart, namespace: shop }
spec: { path: /cart }
---
apiVersion: example.com/v1
kind: Rule
metadata: { name: login, namespace: accounts }
spec: { path: /login }
