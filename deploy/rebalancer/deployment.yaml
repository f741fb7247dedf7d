apiVersion: apps/v1
kind: Deployment
metadata:
  name: berth-rebalancer
  labels: {app.kubernetes.io/name: berth-rebalancer}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: berth-rebalancer}
  template:
    metadata:
      labels: {app.kubernetes.io/name: berth-rebalancer}
    spec:
      serviceAccountName: berth-rebalancer
      priorityClassName: system-cluster-critical
      nodeSelector: {kubernetes.io/os: linux}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: berth-rebalancer}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: berth
          image: berth
          args: [rebalance, --interval=2m, "--address=:8087"]
          ports:
            - {name: http, containerPort: 8087}
          livenessProbe:
            httpGet: {port: http, path: /livez}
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
  name: berth-rebalancer
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: berth-rebalancer}
---
# For Prometheus to find both replicas.
apiVersion: v1
kind: Service
metadata:
  name: berth-rebalancer
  labels: {app.kubernetes.io/name: berth-rebalancer}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: berth-rebalancer}
  ports:
    - {name: http, port: 8087}
