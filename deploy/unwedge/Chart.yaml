apiVersion: v2
name: unwedge
description: Tells you that Kubernetes provisioning is stuck, why, and what to do
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
