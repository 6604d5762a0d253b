# One Tenant is enough.
apiVersion: example.com/v1
kind: Tenant
metadata: { name: photos, namespace: storage }
spec: { tier: standard }
