apiVersion: v2
name: relist
description: Stores the events that a cluster really had, and replays them through reconcilers
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.25.0-0'
