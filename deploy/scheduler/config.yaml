apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection:
  resourceNamespace: kube-system
  resourceName: berth
profiles:
  - schedulerName: berth
