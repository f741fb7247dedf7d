# This folder is also a Helm chart. It installs the plain manifests beside it, so they exist only once.
apiVersion: v2
name: berth
description: A scheduler, autoscaler and rebalancer for Kubernetes on one placement engine
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
