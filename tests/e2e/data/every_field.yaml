# A cluster that sets every field that berth decodes, to values that differ from their neighbours' and from the
# defaults. Whatever a snapshot must not hold contains the word "hush".
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: retail}, annotations: {owner: hush}}}
- {apiVersion: v1, kind: Secret, metadata: {name: hush, namespace: shop}, stringData: {password: hush}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: hush, namespace: shop}, data: {password: hush}}
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: patient}, value: -7,
   preemptionPolicy: Never, description: hush}
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: usual}, value: 5, globalDefault: true}
- {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: sandbox}, handler: sandbox,
   overhead: {podFixed: {cpu: 15m, memory: 17Mi}}}
- {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: steered}, handler: steered,
   scheduling: {nodeSelector: {cores: "8"}, tolerations: [{key: sandbox, operator: Exists}]}}
- apiVersion: v1
  kind: Namespace
  metadata:
    name: ruled
    annotations:
      scheduler.alpha.kubernetes.io/node-selector: cores=8
      scheduler.alpha.kubernetes.io/defaultTolerations: '[{"key": "team", "operator": "Exists"}]'
- apiVersion: v1
  kind: LimitRange
  metadata: {name: bounds, namespace: ruled}
  spec:
    limits:
    - {type: Container, min: {cpu: 1m}, max: {cpu: "9"}, default: {cpu: 40m}, defaultRequest: {cpu: 30m},
       maxLimitRequestRatio: {cpu: 2500m}}
- apiVersion: v1
  kind: ResourceQuota
  metadata: {name: share, namespace: ruled}
  spec:
    hard: {pods: "9", limits.cpu: 7500m}
    scopes: [NotTerminating]
    scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [unused]}]}
  status: {hard: {pods: "9", limits.cpu: 7500m}, used: {pods: "2", limits.cpu: 300m}}
- {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: growing}, provisioner: disk.example.test,
   allowVolumeExpansion: true}
- apiVersion: v1
  kind: Pod
  metadata: {name: unconfined, namespace: default}
  spec:
    activeDeadlineSeconds: 600
    os: {name: linux}
    hostPID: true
    hostIPC: true
    securityContext:
      runAsUser: 0
      runAsNonRoot: false
      seLinuxOptions: {user: someone, role: something, type: spc_t}
      seccompProfile: {type: Localhost, localhostProfile: own.json}
      appArmorProfile: {type: Unconfined}
      sysctls: [{name: net.ipv4.tcp_syncookies, value: "1"}]
    containers:
    - name: main
      image: example.test/tool
      securityContext: {privileged: false, allowPrivilegeEscalation: true, procMount: Default,
                        capabilities: {add: [NET_ADMIN], drop: [ALL]}}
      livenessProbe: {httpGet: {host: example.test, port: 80, path: /hush}}
      readinessProbe: {tcpSocket: {host: example.test, port: 81}}
      startupProbe: {tcpSocket: {host: example.test, port: 82}}
      lifecycle: {postStart: {httpGet: {host: example.test, port: 83}}, preStop: {httpGet: {host: example.test, port: 84}}}
    volumes: [{name: shared, nfs: {server: files.example.test, path: /shared}}]
- apiVersion: v1
  kind: Pod
  metadata: {name: windows, namespace: default}
  spec:
    os: {name: windows}
    securityContext: {windowsOptions: {hostProcess: false}}
    containers: [{name: main, image: example.test/tool}]
- apiVersion: v1
  kind: Node
  metadata:
    name: n1
    labels: {kubernetes.io/hostname: n1, topology.kubernetes.io/zone: a, cores: "8"}
    annotations: {cluster-autoscaler.kubernetes.io/scale-down-disabled: "true", bootstrap-token: hush}
  spec: {providerID: "test://n1", taints: [{key: team, value: retail, effect: PreferNoSchedule}]}
  status:
    capacity: {cpu: "8", memory: 32Gi, pods: "120", example.test/gpu: "2"}
    allocatable: {cpu: 7500m, memory: 30Gi, pods: "110", example.test/gpu: "1"}
    conditions:
    - {type: MemoryPressure, status: "False", message: hush}
    - {type: Ready, status: "True", lastTransitionTime: "2024-01-02T03:04:05Z", lastHeartbeatTime: "2024-02-02T03:04:05Z"}
    addresses: [{type: Hostname, address: hush}]
    nodeInfo: {bootID: boot-1, machineID: hush}
    images: [{names: ["example.test/web:1", "example.test/web:latest"], sizeBytes: 700000000}]
- apiVersion: v1
  kind: Node
  metadata: {name: n2, labels: {kubernetes.io/hostname: n2, topology.kubernetes.io/zone: b}}
  status:
    allocatable: {cpu: "2", memory: 8Gi, pods: "20"}
    conditions: [{type: Ready, status: "True"}]
- apiVersion: v1
  kind: Node
  metadata: {name: n3, labels: {kubernetes.io/hostname: n3, topology.kubernetes.io/zone: b}}
  spec: {unschedulable: true}
  status:
    capacity: {cpu: "2", memory: 8Gi, pods: "20"}
    conditions:
    - {type: DiskPressure, status: "True"}
    - {type: NetworkUnavailable, status: "True"}
    - {type: Ready, status: Unknown, lastTransitionTime: "2024-03-02T03:04:05Z"}
- apiVersion: v1
  kind: Pod
  metadata:
    name: rules
    generateName: rules-
    namespace: shop
    labels: {app: rules, tier: front, track: stable}
    annotations: {berth/note: kept, kubectl.kubernetes.io/last-applied-configuration: hush}
  spec:
    priorityClassName: patient
    preemptionPolicy: Never
    runtimeClassName: sandbox
    hostUsers: false
    overhead: {cpu: 15m, memory: 17Mi}
    terminationGracePeriodSeconds: 12
    resources: {requests: {cpu: "1"}, limits: {memory: 3Gi}}
    imagePullSecrets: [{name: hush}]
    nodeSelector: {topology.kubernetes.io/zone: a}
    tolerations: [{key: team, operator: Equal, value: retail, effect: PreferNoSchedule}, {key: gpu, operator: Exists}]
    initContainers:
    - {name: setup, image: example.test/setup, args: [hush], resources: {requests: {cpu: 300m}}}
    - {name: proxy, image: "example.test/proxy:2", restartPolicy: Always, ports: [{containerPort: 15, hostPort: 16}]}
    containers:
    - name: main
      image: "example.test/web:1"
      command: [run, --password=hush]
      env: [{name: PASSWORD, value: hush}]
      envFrom: [{secretRef: {name: hush}}]
      livenessProbe: {httpGet: {port: 80, httpHeaders: [{name: Authorization, value: hush}]}}
      lifecycle: {preStop: {exec: {command: [hush]}}}
      ports: [{containerPort: 53, hostPort: 5353, protocol: UDP, hostIP: 127.0.0.2}]
      resources: {requests: {cpu: 250m, memory: 1Gi}, limits: {example.test/gpu: "1"}}
    volumes:
    - {name: hush, secret: {secretName: hush}}
    - {name: inline, csi: {driver: disk.example.test, volumeAttributes: {key: hush}}}
    - {name: cache, emptyDir: {}}
    - {name: shared, emptyDir: {medium: Memory}}
    - {name: logs, hostPath: {path: /var/log}}
    - {name: data, persistentVolumeClaim: {claimName: waiting}}
    topologySpreadConstraints:
    - {maxSkew: 2, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, minDomains: 3,
       nodeAffinityPolicy: Ignore, nodeTaintsPolicy: Honor, matchLabelKeys: [track], labelSelector: {matchLabels: {app: rules}}}
    - {maxSkew: 4, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {}}
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchExpressions: [{key: cores, operator: Gt, values: ["4"]}]
            matchFields: [{key: metadata.name, operator: NotIn, values: [n3]}]
        preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 9, preference: {matchExpressions: [{key: cores, operator: Exists}]}}
      podAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: web}}, namespaces: [shop, mail]}
        preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 11, podAffinityTerm: {topologyKey: cores, labelSelector: {}, namespaceSelector: {matchLabels: {team: retail}}}}
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: kubernetes.io/hostname
          labelSelector: {matchExpressions: [{key: app, operator: In, values: [rules, other]}]}
          matchLabelKeys: [tier]
          mismatchLabelKeys: [track]
        preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 13, podAffinityTerm: {topologyKey: cores, labelSelector: {matchLabels: {app: db}}}}
  status:
    nominatedNodeName: n1
    conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: no room}]
- apiVersion: v1
  kind: Pod
  metadata: {name: disks, namespace: shop}
  spec:
    schedulerName: other
    hostNetwork: true
    schedulingGates: [{name: example.test/quota}]
    resourceClaims: [{name: gpu, resourceClaimName: gpu}]
    containers: [{name: main, image: example.test/db, ports: [{containerPort: 5432}]}]
    volumes:
    - {name: gce, gcePersistentDisk: {pdName: pd-1, readOnly: true}}
    - {name: aws, awsElasticBlockStore: {volumeID: "aws://a/vol-1", readOnly: true}}
    - {name: iscsi, iscsi: &iscsi {targetPortal: "127.0.0.2:3260", iqn: "iqn.2001-04.test.example:d", lun: 1,
                                   readOnly: true, secretRef: {name: hush}}}
    - {name: rbd, rbd: &rbd {monitors: ["127.0.0.2:6789"], image: img, pool: kube, readOnly: true, user: hush}}
    - {name: cinder, cinder: {volumeID: cinder-1, readOnly: true}}
    - {name: azure, azureDisk: &azure {diskName: d, diskURI: /subscriptions/d, kind: Managed, readOnly: true}}
    - {name: portworx, portworxVolume: {volumeID: px-1, readOnly: true}}
    - name: scratch
      ephemeral:
        volumeClaimTemplate:
          metadata: {labels: {use: scratch}, annotations: {key: hush}}
          spec: {accessModes: [ReadWriteOnce], storageClassName: fast, resources: {requests: {storage: 2Gi}}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-a
    namespace: shop
    labels: {app: web}
    ownerReferences:
    - {apiVersion: v1, kind: Service, name: web, uid: u0}
    - {apiVersion: apps/v1, kind: ReplicaSet, name: web-1, uid: u1, controller: true}
  spec: &web
    nodeName: n1
    tolerations: [{operator: Exists}]
    initContainers: [{name: proxy, image: example.test/proxy, restartPolicy: Always, resources: {requests: {cpu: 10m}}}]
    containers: [{name: main, image: "example.test/web:1", resources: {requests: {cpu: 500m, memory: 1Gi}}}]
  status:
    phase: Running
    startTime: "2024-04-02T03:04:05Z"
    conditions: [{type: PodResizePending, status: "True", reason: Infeasible, message: hush}, {type: Ready, status: "True"}]
    initContainerStatuses: [{name: proxy, resources: {requests: {cpu: 20m}}}]
    containerStatuses:
    - {name: main, resources: {requests: {cpu: 300m, memory: 3Gi}}, allocatedResources: {cpu: 400m, memory: 2Gi},
       lastState: {terminated: {exitCode: 1, message: hush}}}
- apiVersion: v1
  kind: Pod
  metadata: {name: leaving, namespace: shop, labels: {app: old}, finalizers: [example.test/hold]}
  spec: {<<: *web, nodeName: n2, terminationGracePeriodSeconds: 600}
  status: {phase: Running, conditions: [{type: DisruptionTarget, status: "True", reason: PreemptionByScheduler}]}
- {apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop}, spec: {selector: {app: web}, ports: [{port: 80}]}}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: web-1, namespace: shop}
  spec:
    replicas: 2
    selector: &selector {matchLabels: {app: web}}
    template: &template
      metadata: {labels: {app: web}, annotations: {checksum: hush}}
      spec: &spec
        containers: [{name: main, image: "example.test/web:1", env: [{name: KEY, value: hush}], resources: {limits: {cpu: 500m}}}]
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: api, namespace: shop},
   spec: {replicas: 3, paused: true, strategy: {rollingUpdate: {maxSurge: 150%, maxUnavailable: 2}}, selector: *selector, template: *template}}
- {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: api, namespace: shop},
   spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}, minReplicas: 2, maxReplicas: 9}}
- {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent, namespace: shop},
   spec: {updateStrategy: {rollingUpdate: {maxSurge: 2, maxUnavailable: 0}}, selector: *selector, template: *template},
   status: {currentNumberScheduled: 3, updatedNumberScheduled: 2}}
- {apiVersion: v1, kind: ReplicationController, metadata: {name: legacy, namespace: shop},
   spec: {replicas: 4, selector: {app: web}, template: *template}}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: db, namespace: shop}
  spec:
    replicas: 2
    ordinals: {start: 5}
    podManagementPolicy: Parallel
    updateStrategy: {rollingUpdate: {partition: 1}}
    selector: *selector
    template: *template
    volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
  status: {replicas: 2, currentRevision: db-a, updateRevision: db-b}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: report, namespace: shop}
  spec: {parallelism: 6, completions: 7, template: &job {spec: {<<: *spec, restartPolicy: Never}}}
  status: {succeeded: 4}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: fragile, namespace: shop}
  spec:
    completionMode: Indexed
    completions: 1
    backoffLimit: 4
    backoffLimitPerIndex: 2
    podFailurePolicy:
      rules:
      - {action: FailIndex, onExitCodes: {operator: In, values: [1, 143]}}
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}
    template: *job
  status: {failed: 1}
- {apiVersion: batch/v1, kind: Job, metadata: {name: paused, namespace: shop}, spec: {suspend: true, template: *job}}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: failed, namespace: shop}
  spec: {template: *job}
  status:
    startTime: "2024-04-02T03:04:05Z"
    conditions: [{type: FailureTarget, status: "True", message: hush}, {type: Failed, status: "True"}]
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: web, namespace: shop}
  spec: {minAvailable: 3, selector: *selector, unhealthyPodEvictionPolicy: AlwaysAllow}
  status: {observedGeneration: 1, disruptionsAllowed: 2, currentHealthy: 5, desiredHealthy: 3, expectedPods: 6,
           disruptedPods: {web-z: "2024-04-02T03:04:05Z", web-y: "2024-04-02T03:04:05Z"}}
- {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: all, namespace: shop}, spec: {maxUnavailable: 25%, selector: {}}}
- {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: operator, namespace: shop},
   spec: {holderIdentity: operator-0, leaseDurationSeconds: 15}}
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata: {name: fast, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
  provisioner: disk.example.test
  parameters: {key: hush}
  volumeBindingMode: WaitForFirstConsumer
  allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [a, c]}]}]
- {apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: disk.example.test}, spec: {storageCapacity: true, attachRequired: false}}
- {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: n1},
   spec: {drivers: [{name: disk.example.test, nodeID: n1, allocatable: {count: 3}}]}}
- {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: {name: a, namespace: shop}, storageClassName: fast,
   nodeTopology: {matchLabels: {topology.kubernetes.io/zone: a}}, capacity: 90Gi, maximumVolumeSize: 9Gi}
- {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: {name: b, namespace: shop}, storageClassName: fast, capacity: 4Gi}
- {apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, metadata: {name: attached},
   spec: {attacher: disk.example.test, nodeName: n1, source: {persistentVolumeName: csi}}}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: bound, namespace: shop, annotations: {pv.kubernetes.io/bind-completed: "yes"}}
  spec: {accessModes: [ReadWriteOncePod], storageClassName: "", volumeName: csi, volumeMode: Block,
         volumeAttributesClassName: gold, selector: {matchLabels: {speed: high}}, resources: {requests: {storage: 3Gi}}}
  status: {phase: Lost}
- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: waiting, namespace: shop},
   spec: {accessModes: [ReadWriteOnce], storageClassName: fast, resources: {requests: {storage: 5Gi}}}}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: csi}
  spec:
    <<: &size {capacity: {storage: 4Gi}, accessModes: [ReadOnlyMany, ReadWriteMany]}
    storageClassName: fast
    volumeMode: Block
    volumeAttributesClassName: gold
    mountOptions: [password=hush]
    claimRef: {namespace: shop, name: bound, uid: u2}
    csi: {driver: disk.example.test, volumeHandle: h1, volumeAttributes: {key: hush}}
    nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: cores, operator: Exists}]}]}}
  status: {phase: Bound}
- {apiVersion: v1, kind: PersistentVolume, metadata: {name: gce}, spec: {<<: *size, gcePersistentDisk: {pdName: pd-2, readOnly: true}}}
- {apiVersion: v1, kind: PersistentVolume, metadata: {name: aws}, spec: {<<: *size, awsElasticBlockStore: {volumeID: vol-2}}}
- {apiVersion: v1, kind: PersistentVolume, metadata: {name: iscsi}, spec: {<<: *size, iscsi: *iscsi}}
- {apiVersion: v1, kind: PersistentVolume, metadata: {name: rbd}, spec: {<<: *size, rbd: *rbd}}
- {apiVersion: v1, kind: PersistentVolume, metadata: {name: cinder}, spec: {<<: *size, cinder: {volumeID: cinder-2, readOnly: true}}}
- {apiVersion: v1, kind: PersistentVolume, metadata: {name: azure}, spec: {<<: *size, azureDisk: *azure}}
- {apiVersion: v1, kind: PersistentVolume, metadata: {name: portworx}, spec: {<<: *size, portworxVolume: {volumeID: px-2}}}
- {apiVersion: v1, kind: PersistentVolume, metadata: {name: nfs}, spec: {<<: *size, nfs: {server: files.example.test, path: /shop}}}
