apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
parallelism: 4
percentageOfNodesToScore: 50
podInitialBackoffSeconds: 2
podMaxBackoffSeconds: 20
delayCacheUntilActive: true
clientConnection: {kubeconfig: k, qps: 0.5, burst: 7, contentType: application/json}
leaderElection: {leaseDuration: 137s, renewDeadline: 107s, retryPeriod: 26s, resourceName: mine}
profiles:
- schedulerName: plain
  plugins: {filter: {disabled: [{name: EBSLimits}]}}
- schedulerName: packer
  plugins: {score: {enabled: [{name: ImageLocality, weight: 9}], disabled: [{name: NodeAffinity}]}}
  pluginConfig:
  - name: NodeResourcesFit
    args:
      ignoredResources: [a.io/x]
      ignoredResourceGroups: [b.io]
      scoringStrategy:
        type: RequestedToCapacityRatio
        resources: [{name: cpu, weight: 3}, {name: a.io/gpu}]
        requestedToCapacityRatio:
          shape: [{utilization: 10, score: 10}, {utilization: 40}, {utilization: 90, score: 3}]
  - {name: NodeResourcesBalancedAllocation, args: {resources: [{name: a.io/gpu}]}}
  - {name: InterPodAffinity, args: {hardPodAffinityWeight: 0, ignorePreferredTermsOfExistingPods: true}}
  - {name: DefaultPreemption, args: {minCandidateNodesAbsolute: 5, strictBudgets: true}}
  - {name: VolumeBinding, args: {bindTimeoutSeconds: 30}}
  - name: PodTopologySpread
    args:
      defaultingType: List
      defaultConstraints:
      - {maxSkew: 2, topologyKey: z, whenUnsatisfiable: DoNotSchedule, nodeTaintsPolicy: Honor}
  - name: NodeAffinity
    args:
      addedAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: NotIn, values: [n1]}]}]
        preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 5, preference: {matchExpressions: [{key: g, operator: Gt, values: ['3']}]}}
extenders:
- {urlPrefix: 'http://me:secret@127.0.0.1/a', filterVerb: f, ignorable: true, httpTimeout: 250ms}
- urlPrefix: https://127.0.0.1/b
  bindVerb: bind
  tlsConfig: {caData: Y2E=, certData: Y2VydA==, keyData: a2V5}
  managedResources: [{name: c.io/y, ignoredByScheduler: true}, {name: c.io/z}]
