# What `relist record` needs: list and watch, on the kinds that it records. Add your own kinds to the rules.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: relist-recorder
  namespace: default
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: relist-recorder
rules:
  # Secrets are left out, since whoever can list them can read them. The recorder hashes their values.
  - apiGroups: ['']
    resources: [configmaps, endpoints, events, namespaces, persistentvolumeclaims, pods, serviceaccounts, services]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingressclasses, ingresses, networkpolicies]
    verbs: [list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: relist-recorder
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: relist-recorder
subjects:
  - kind: ServiceAccount
    name: relist-recorder
    namespace: default
