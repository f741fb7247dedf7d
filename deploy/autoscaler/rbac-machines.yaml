# What it needs where the machines are. With --cloud-config, grant this in the management cluster instead.
# If --node-group-auto-discovery names a namespace, a RoleBinding there is enough.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berth-autoscaler-machines
rules:
  - apiGroups: [cluster.x-k8s.io, machine.openshift.io]
    resources: [machinedeployments, machinesets, machinepools, machines]
    verbs: [list, watch]
  - apiGroups: [cluster.x-k8s.io, machine.openshift.io]
    resources: [machinedeployments/scale, machinesets/scale, machinepools/scale, machines]
    verbs: [patch]
  # Narrow this to your provider's machine templates, such as awsmachinetemplates.
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: ["*"]
    verbs: [get]
  # Optional: a definition's labels say in which version to read a template. Without them, discovery does.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: berth-autoscaler-machines
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: berth-autoscaler-machines}
subjects:
  - {kind: ServiceAccount, name: berth-autoscaler, namespace: kube-system}
