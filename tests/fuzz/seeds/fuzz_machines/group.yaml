metadata:
  name: workers
  ownerReferences: [{kind: MachineSet, name: workers}]
  annotations:
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "1"
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "9"
    cluster.x-k8s.io/autoscaling-options-scaledownunneededtime: 5m
    machine.openshift.io/memoryMb: "8192"
    capacity.cluster-autoscaler.kubernetes.io/cpu: "4"
    capacity.cluster-autoscaler.kubernetes.io/labels: a=b, c=
    capacity.cluster-autoscaler.kubernetes.io/taints: a=b:NoSchedule,c:NoExecute
    capacity.cluster-autoscaler.kubernetes.io/csi-driver: disk=25
spec:
  replicas: 2
  providerID: cloud:///a/1
  providerIDList: [cloud:///a/1]
  template:
    metadata: {labels: {node-role.kubernetes.io/worker: ""}}
    spec:
      infrastructureRef: {apiVersion: cluster.x-k8s.io/v1beta2, kind: AMachineTemplate, name: workers}
      taints: [{key: a, effect: NoSchedule}]
status: {replicas: 2, updatedReplicas: 1, capacity: {cpu: 2}, nodeRef: {name: n1}, failureMessage: none}
data:
  priorities: "10: ['(?i)^w(?:ork)+[\\d\\-]{1,3}\\.']"
