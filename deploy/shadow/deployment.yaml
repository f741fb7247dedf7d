apiVersion: apps/v1
kind: Deployment
metadata:
  name: berth-shadow
  labels: {app.kubernetes.io/name: berth-shadow}
spec:
  replicas: 1 # each replica would count every bind
  selector:
    matchLabels: {app.kubernetes.io/name: berth-shadow}
  template:
    metadata:
      labels: {app.kubernetes.io/name: berth-shadow}
    spec:
      serviceAccountName: berth-shadow
      nodeSelector: {kubernetes.io/os: linux}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: berth
          image: berth
          args: [shadow, --config=/etc/berth/config.yaml, "--address=:8086"]
          ports:
            - {name: http, containerPort: 8086}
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
          volumeMounts:
            - {name: config, mountPath: /etc/berth, readOnly: true}
      volumes:
        - name: config
          configMap: {name: berth-shadow-config}
---
# For Prometheus to find it.
apiVersion: v1
kind: Service
metadata:
  name: berth-shadow
  labels: {app.kubernetes.io/name: berth-shadow}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: berth-shadow}
  ports:
    - {name: http, port: 8086}
