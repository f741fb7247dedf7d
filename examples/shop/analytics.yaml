# Running, with one of the GPU node's two GPUs.
apiVersion: v1
kind: Pod
metadata:
  name: notebook
  namespace: analytics
spec:
  nodeName: gpu-a1
  tolerations:
    - {key: example.com/gpu, operator: Exists}
  containers:
    - name: notebook
      image: example.com/analytics/notebook:12
      resources:
        requests: {cpu: "2", memory: 8Gi}
        limits: {example.com/gpu: "1"}
status:
  phase: Running
  conditions:
    - {type: Ready, status: "True"}
---
# Needs both, so it fits nowhere.
apiVersion: v1
kind: Pod
metadata:
  name: train-ranker
  namespace: analytics
spec:
  nodeSelector: {pool: gpu}
  tolerations:
    - {key: example.com/gpu, operator: Exists}
  containers:
    - name: train
      image: example.com/analytics/ranker:5
      resources:
        requests: {cpu: "6", memory: 24Gi}
        limits: {example.com/gpu: "2"}
