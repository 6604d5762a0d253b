# Records the result of every write, and nothing else. Kubernetes Events are among them, for `relist inspect`.
# kube-apiserver --audit-policy-file=audit-policy.yaml, with --audit-log-path or --audit-webhook-config-file.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived, ResponseStarted]
rules:
  # Frequent, and of no use to a replay.
  - level: None
    resources:
      - { group: coordination.k8s.io, resources: [leases] }

  # Never stored, and their bodies hold tokens.
  - level: None
    resources:
      - { group: authentication.k8s.io }
      - { group: authorization.k8s.io }
      - { group: '', resources: [serviceaccounts/token] }

  # With bodies, the audit log itself would hold Secret values in the clear. A reconciler that reads other people's
  # Secrets needs them: record those with `relist record --kinds secrets`, or remove this rule when the only audit
  # backend is Relist's webhook, which hashes the values before it stores them.
  - level: Metadata
    verbs: [create, update, patch, delete, deletecollection]
    resources:
      - { group: '', resources: [secrets] }

  - level: RequestResponse
    verbs: [create, update, patch, delete, deletecollection]

  - level: None
