# If your kube-scheduler has a configuration file, put a copy of it here.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
