# Lets berth take the place of Volcano's scheduler. berth then admits every Volcano PodGroup that has no pods yet, so
# apply this only once that scheduler is gone:
#
#     kubectl apply -f deploy/scheduler/rbac-volcano.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berth-volcano
rules:
  - apiGroups: [scheduling.volcano.sh]
    resources: [podgroups]
    verbs: [list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: berth-volcano
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: berth-volcano}
subjects:
  - {kind: ServiceAccount, name: berth, namespace: kube-system}
