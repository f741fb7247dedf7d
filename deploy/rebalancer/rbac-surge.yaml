# What --surge needs besides rbac.yaml.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berth-rebalancer-surge
rules:
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, patch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: berth-rebalancer-surge
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: berth-rebalancer-surge}
subjects:
  - {kind: ServiceAccount, name: berth-rebalancer, namespace: kube-system}
