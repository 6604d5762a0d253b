# A ServiceAccount is made, and then given a second pull secret.
apiVersion: v1
kind: ServiceAccount
metadata: { name: builder, namespace: shop }
imagePullSecrets: [{ name: mirror }]
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: builder, namespace: shop }
imagePullSecrets: [{ name: mirror }, { name: vendor }]
