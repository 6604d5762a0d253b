# Three Nodes, and a Gateway that publishes their addresses.
apiVersion: v1
kind: Node
metadata: { name: node-a }
status: { addresses: [{ type: ExternalIP, address: 192.0.2.1 }] }
---
apiVersion: v1
kind: Node
metadata: { name: node-b }
status: { addresses: [{ type: ExternalIP, address: 192.0.2.2 }] }
---
apiVersion: v1
kind: Node
metadata: { name: node-c }
status: { addresses: [{ type: ExternalIP, address: 192.0.2.3 }] }
---
apiVersion: example.com/v1
kind: Gateway
metadata: { name: edge, namespace: shop }
