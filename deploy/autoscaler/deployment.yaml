apiVersion: apps/v1
kind: Deployment
metadata:
  name: berth-autoscaler
  labels: {app.kubernetes.io/name: berth-autoscaler}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: berth-autoscaler}
  template:
    metadata:
      labels: {app.kubernetes.io/name: berth-autoscaler}
    spec:
      serviceAccountName: berth-autoscaler
      priorityClassName: system-cluster-critical
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: # so that it can run while every group is at zero
        - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
        - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: berth-autoscaler}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: berth
          image: berth
          args: [autoscale, --cloud-provider=clusterapi, --namespace=kube-system]
          ports:
            - {name: http, containerPort: 8085}
          livenessProbe:
            httpGet: {port: http, path: /health-check}
            timeoutSeconds: 15
            failureThreshold: 8
          readinessProbe:
            httpGet: {port: http, path: /readyz}
            timeoutSeconds: 15
          resources:
            requests: {cpu: 100m, memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: berth-autoscaler
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: berth-autoscaler}
---
# For Prometheus to find both replicas.
apiVersion: v1
kind: Service
metadata:
  name: berth-autoscaler
  labels: {app.kubernetes.io/name: berth-autoscaler}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: berth-autoscaler}
  ports:
    - {name: http, port: 8085}
