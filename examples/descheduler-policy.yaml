# berth rebalance --plan --policy-config-file examples/descheduler-policy.yaml
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
maxNoOfPodsToEvictPerNode: 5
profiles:
  - name: default
    pluginConfig:
      - name: DefaultEvictor
        args:
          priorityThreshold:
            value: 10000
          podProtections:
            extraEnabled: [PodsWithPVC]
      - name: RemovePodsViolatingTopologySpreadConstraint
        args:
          constraints: [DoNotSchedule, ScheduleAnyway]
      - name: RemovePodsViolatingNodeTaints
        args:
          namespaces:
            exclude: [kube-system]
      - name: LowNodeUtilization
        args:
          thresholds: {cpu: 20, memory: 20}
          targetThresholds: {cpu: 70, memory: 70}
      - name: RemovePodsHavingTooManyRestarts # berth says that it does not run this
        args:
          podRestartThreshold: 100
    plugins:
      balance:
        enabled: [RemovePodsViolatingTopologySpreadConstraint, LowNodeUtilization]
      deschedule:
        enabled: [RemovePodsViolatingNodeTaints, RemovePodsHavingTooManyRestarts]
