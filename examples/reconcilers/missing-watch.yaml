# A Cluster arrives paused, as it does when it is moved, and is unpaused once its Machine is there.
apiVersion: example.com/v1
kind: Cluster
metadata: { name: prod, namespace: fleet }
spec: { paused: true }
---
apiVersion: example.com/v1
kind: Machine
metadata: { name: worker-1, namespace: fleet }
spec: { clusterName: prod }
---
apiVersion: example.com/v1
kind: Cluster
metadata: { name: prod, namespace: fleet }
spec: { paused: false }
