# Local disks, one in each zone. A claim is bound only once its pod has a node.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: local-ssd
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: ssd-a1
spec:
  storageClassName: local-ssd
  accessModes: [ReadWriteOnce]
  capacity: {storage: 200Gi}
  local: {path: /mnt/ssd}
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions:
            - {key: kubernetes.io/hostname, operator: In, values: [general-a1]}
status:
  phase: Available
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: ssd-b1
spec:
  storageClassName: local-ssd
  accessModes: [ReadWriteOnce]
  capacity: {storage: 200Gi}
  local: {path: /mnt/ssd}
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions:
            - {key: kubernetes.io/hostname, operator: In, values: [general-b1]}
status:
  phase: Available
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: ssd-c1
spec:
  storageClassName: local-ssd
  accessModes: [ReadWriteOnce]
  capacity: {storage: 200Gi}
  local: {path: /mnt/ssd}
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions:
            - {key: kubernetes.io/hostname, operator: In, values: [general-c1]}
status:
  phase: Available
