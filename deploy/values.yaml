image:
  repository: "" # required: where you pushed the image built from the Dockerfile
  tag: "" # the chart's appVersion by default
  pullSecrets: [] # names

# Each part below also takes these. Any that is set replaces what its folder's deployment.yaml has.
#   replicas, resources, env, nodeSelector, tolerations, affinity, priorityClassName, podAnnotations
# These add to it, for the files that extraArgs name:
#   extraVolumes, extraVolumeMounts

# A second scheduler. It places only the pods that have `schedulerName: berth`.
scheduler:
  enabled: true
  extraArgs: []
  # Fields of a KubeSchedulerConfiguration, laid over scheduler/config.yaml. Its rights follow the lease's name.
  config: {}
  # Lets it take over Volcano's PodGroups. Remove Volcano's scheduler first.
  volcano: false

# Watches the cluster's own scheduler, and reports where berth would differ. It may only read.
shadow:
  enabled: false
  extraArgs: []
  # Fields of your kube-scheduler's configuration, if it has one.
  config: {}

# Stop cluster-autoscaler first.
autoscaler:
  enabled: false
  extraArgs: []
  # As the rebalancer's, below.
  surge: false

# Moves pods to mend broken placement rules. Stop the descheduler first.
rebalancer:
  enabled: false
  extraArgs: []
  # Gives it --surge, and the right to patch Deployments and HorizontalPodAutoscalers.
  surge: false
