# Replaces /etc/kubernetes/manifests/kube-scheduler.yaml on a kubeadm control-plane node. It keeps kube-scheduler's
# name, labels, credentials, port and lease, so the two can run side by side on different nodes.
apiVersion: v1
kind: Pod
metadata:
  name: kube-scheduler
  namespace: kube-system
  labels: {component: kube-scheduler, tier: control-plane}
spec:
  hostNetwork: true
  priorityClassName: system-node-critical
  priority: 2000001000
  securityContext:
    runAsUser: 0 # only root can read scheduler.conf
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: kube-scheduler
      image: berth:0.1.0 # where you pushed the image built from ../Dockerfile
      command:
        - berth
        - schedule
        - --authentication-kubeconfig=/etc/kubernetes/scheduler.conf
        - --authorization-kubeconfig=/etc/kubernetes/scheduler.conf
        - --bind-address=127.0.0.1
        - --kubeconfig=/etc/kubernetes/scheduler.conf
        - --leader-elect=true
      startupProbe:
        httpGet: {scheme: HTTPS, host: 127.0.0.1, port: 10259, path: /livez}
        timeoutSeconds: 15
        failureThreshold: 24
      livenessProbe:
        httpGet: {scheme: HTTPS, host: 127.0.0.1, port: 10259, path: /livez}
        timeoutSeconds: 15
        failureThreshold: 8
      readinessProbe:
        httpGet: {scheme: HTTPS, host: 127.0.0.1, port: 10259, path: /readyz}
        timeoutSeconds: 15
      resources:
        requests: {cpu: 100m}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: kubeconfig, mountPath: /etc/kubernetes/scheduler.conf, readOnly: true}
  volumes:
    - name: kubeconfig
      hostPath: {path: /etc/kubernetes/scheduler.conf, type: File}
