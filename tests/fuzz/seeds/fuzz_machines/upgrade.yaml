metadata: {name: worker}
spec: {paused: true, maxUnavailable: 10%}
status:
  desired: {version: 4.16.1}
  machineCount: 3
  updatedMachineCount: 1
  conditions:
    - {type: NodeDegraded, status: "True", message: "Node n1\n is reporting", lastTransitionTime: "2026-01-02T03:04:05Z"}
    - {type: Failing, status: Unknown, reason: SlowClusterOperator}
