# finetune is a launcher and four workers in one PodGroup, and fits in a small rack.
# pretrain is a plain Job of eight workers, which no rack can take.
---
apiVersion: v1
kind: Namespace
metadata: {name: ml}
---
apiVersion: scheduling.x-k8s.io/v1alpha1
kind: PodGroup
metadata:
  name: finetune
  namespace: ml
  annotations: {berth/topology-required: example.com/rack}
spec: {minMember: 5}
---
apiVersion: batch/v1
kind: Job
metadata: {name: finetune-launcher, namespace: ml}
spec:
  parallelism: 1
  completions: 1
  template:
    metadata:
      labels: {scheduling.x-k8s.io/pod-group: finetune}
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: example.com/train:1
          resources:
            requests: {cpu: "1", memory: 2Gi}
---
apiVersion: batch/v1
kind: Job
metadata: {name: finetune-worker, namespace: ml}
spec:
  parallelism: 4
  completions: 4
  template:
    metadata:
      labels: {scheduling.x-k8s.io/pod-group: finetune}
    spec:
      restartPolicy: Never
      resourceClaims: [{name: gpus, resourceClaimTemplateName: two-gpus}]
      containers:
        - name: main
          image: example.com/train:1
          resources:
            requests: {cpu: "8", memory: 64Gi}
            claims: [{name: gpus}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: pretrain, namespace: ml}
spec:
  parallelism: 8
  completions: 8
  template:
    metadata:
      annotations: {berth/gang-size: "8", berth/topology-required: example.com/rack}
    spec:
      restartPolicy: Never
      resourceClaims: [{name: gpus, resourceClaimTemplateName: two-gpus}]
      containers:
        - name: main
          image: example.com/train:1
          resources:
            requests: {cpu: "8", memory: 64Gi}
            claims: [{name: gpus}]
