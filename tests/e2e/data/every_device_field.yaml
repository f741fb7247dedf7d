# Sets each field of resource.k8s.io that a decoder reads, on a server with every gate for devices on.
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Namespace, metadata: {name: ops, labels: {resource.kubernetes.io/admin-access: "true"}}}
- apiVersion: resource.k8s.io/v1
  kind: DeviceClass
  metadata: {name: gpu}
  spec: {extendedResourceName: example.test/gpu, selectors: [{cel: {expression: "device.driver != ''"}}]}
- apiVersion: resource.k8s.io/v1
  kind: DeviceClass
  metadata: {name: configured}
  spec: {config: [{opaque: {driver: a.test, parameters: {password: secret}}}]}
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: parts}
  spec:
    driver: a.test
    pool: {name: parts, generation: 3, resourceSliceCount: 2}
    perDeviceNodeSelection: true
    sharedCounters: [{name: board, counters: {memory: {value: 8Gi}, cores: {value: "4"}}}]
    devices:
    - name: local
      nodeName: n1
      attributes: {i: {int: -3}, b: {bool: false}, s: {string: text}, b.test/v: {version: 1.2.3}}
      consumesCounters: [{counterSet: board, counters: {memory: {value: 2Gi}}}]
      taints: [{key: hot, value: very, effect: NoSchedule}]
      bindsToNode: true
      bindingConditions: [Attached]
      bindingFailureConditions: [Broken]
    - name: shared
      allNodes: true
      allowMultipleAllocations: true
      capacity:
        memory: {value: 8Gi, requestPolicy: {default: 2Gi, validRange: {min: 1Gi, max: 4Gi, step: 1Gi}}}
        queues: {value: "8", requestPolicy: {default: "1", validValues: ["1", "4"]}}
    - name: zonal
      nodeSelector: &zone {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}
- {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: local},
   spec: {driver: a.test, pool: {name: local, resourceSliceCount: 1}, nodeName: n1, devices: [{name: d}]}}
- {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: zonal},
   spec: {driver: a.test, pool: {name: zonal, resourceSliceCount: 1}, nodeSelector: *zone, devices: [{name: d}]}}
- {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: wide},
   spec: {driver: a.test, pool: {name: wide, resourceSliceCount: 1}, allNodes: true, devices: [{name: d}]}}
- apiVersion: resource.k8s.io/v1alpha3
  kind: DeviceTaintRule
  metadata: {name: rule}
  spec:
    deviceSelector: {deviceClassName: gpu, driver: a.test, pool: wide, device: d, selectors: [{cel: {expression: "true"}}]}
    taint: {key: k, value: v, effect: NoExecute}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {name: claim, namespace: ops, finalizers: [resource.kubernetes.io/delete-protection]}
  spec: &spec
    devices:
      requests:
      - name: one
        exactly:
          deviceClassName: gpu
          count: 2
          adminAccess: true
          selectors: [{cel: {expression: "true"}}]
          tolerations: &tolerations
          - {key: hot, operator: Equal, value: very, effect: NoExecute, tolerationSeconds: 5}
          - {operator: Exists}
          capacity: {requests: {memory: 1Gi}}
      - name: two
        firstAvailable:
        - {name: all, deviceClassName: gpu, allocationMode: All, selectors: [{cel: {expression: "false"}}]}
        - {name: some, deviceClassName: gpu, count: 3, tolerations: *tolerations, capacity: {requests: {queues: "2"}}}
      constraints: [{requests: [one], matchAttribute: a.test/i}, {distinctAttribute: a.test/s}]
  status:
    allocation:
      allocationTimestamp: "2030-01-02T03:04:05Z"
      nodeSelector: *zone
      devices:
        results:
        - {request: one, driver: a.test, pool: parts, device: local, adminAccess: true, tolerations: *tolerations,
           bindingConditions: [Attached], bindingFailureConditions: [Broken]}
        - {request: two/some, driver: a.test, pool: parts, device: shared,
           shareID: &share 11111111-1111-4111-8111-111111111111, consumedCapacity: {memory: 2Gi, queues: "4"}}
    reservedFor: [{apiGroup: example.test, resource: jobs, name: j, uid: 22222222-1111-4111-8111-111111111111}]
    devices:
    - {driver: a.test, pool: parts, device: shared, shareID: *share,
       conditions: [{type: Attached, status: "True", reason: Done, message: "", lastTransitionTime: "2030-01-02T03:04:05Z"}]}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {name: configured, namespace: ops}
  spec:
    devices:
      requests: [{name: one, exactly: {deviceClassName: gpu}}]
      config: [{requests: [one], opaque: &opaque {driver: a.test, parameters: {password: secret}}}]
  status: {allocation: {devices: {config: [{source: FromClass, requests: [one], opaque: *opaque}]}}}
- {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: template, namespace: ops}, spec: {spec: *spec}}
- apiVersion: v1
  kind: Pod
  metadata: {name: user, namespace: ops}
  spec:
    containers: [{name: main, image: app, resources: {limits: {example.test/gpu: "1"}, claims: [{name: a}]}}]
    resourceClaims: [{name: a, resourceClaimName: claim}, {name: b, resourceClaimTemplateName: template}]
  status:
    resourceClaimStatuses: [{name: b, resourceClaimName: made}]
    extendedResourceClaimStatus:
      resourceClaimName: extended
      requestMappings: [{containerName: main, resourceName: example.test/gpu, requestName: r}]
