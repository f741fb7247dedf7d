# Three zones. Each has two general nodes; zone a also has a GPU node. One node is cordoned for repair.
---
apiVersion: v1
kind: Node
metadata:
  name: general-a1
  labels:
    kubernetes.io/hostname: general-a1
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: large
    topology.kubernetes.io/zone: a
    pool: general
status:
  allocatable: {cpu: 7910m, memory: 30Gi, ephemeral-storage: 90Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: general-a2
  labels:
    kubernetes.io/hostname: general-a2
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: medium
    topology.kubernetes.io/zone: a
    pool: general
status:
  allocatable: {cpu: 3920m, memory: 14500Mi, ephemeral-storage: 90Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: general-b1
  labels:
    kubernetes.io/hostname: general-b1
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: large
    topology.kubernetes.io/zone: b
    pool: general
status:
  allocatable: {cpu: 7910m, memory: 30Gi, ephemeral-storage: 90Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: general-b2
  labels:
    kubernetes.io/hostname: general-b2
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: medium
    topology.kubernetes.io/zone: b
    pool: general
status:
  allocatable: {cpu: 3920m, memory: 14500Mi, ephemeral-storage: 90Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: general-c1
  labels:
    kubernetes.io/hostname: general-c1
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: large
    topology.kubernetes.io/zone: c
    pool: general
status:
  allocatable: {cpu: 7910m, memory: 30Gi, ephemeral-storage: 90Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: general-c2
  labels:
    kubernetes.io/hostname: general-c2
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: medium
    topology.kubernetes.io/zone: c
    pool: general
spec:
  unschedulable: true
status:
  allocatable: {cpu: 3920m, memory: 14500Mi, ephemeral-storage: 90Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-a1
  labels:
    kubernetes.io/hostname: gpu-a1
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: gpu-large
    topology.kubernetes.io/zone: a
    pool: gpu
spec:
  taints:
    - {key: example.com/gpu, effect: NoSchedule}
status:
  allocatable: {cpu: 15890m, memory: 60Gi, ephemeral-storage: 90Gi, pods: "110", example.com/gpu: "2"}
