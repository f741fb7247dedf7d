# What --surge needs as well. It lets the autoscaler change any Deployment, so kustomization.yaml leaves it out:
#   kubectl apply -f deploy/autoscaler/rbac-surge.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berth-autoscaler-surge
rules:
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, patch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: berth-autoscaler-surge
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: berth-autoscaler-surge}
subjects:
  - {kind: ServiceAccount, name: berth-autoscaler, namespace: kube-system}
