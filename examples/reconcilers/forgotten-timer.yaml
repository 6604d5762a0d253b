# One Token, and then time passes.
apiVersion: example.com/v1
kind: Token
metadata: { name: scheduler, namespace: batch }
