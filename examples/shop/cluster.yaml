apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: v1
kind: Namespace
metadata:
  name: analytics
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: serving
value: 1000
---
# One on every node, tainted or not.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: log-agent
  namespace: kube-system
spec:
  selector:
    matchLabels: {app: log-agent}
  template:
    metadata:
      labels: {app: log-agent}
    spec:
      priorityClassName: system-node-critical
      tolerations:
        - {operator: Exists}
      containers:
        - name: agent
          image: example.com/log-agent:3.2
          ports:
            - {containerPort: 2020, hostPort: 2020}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
