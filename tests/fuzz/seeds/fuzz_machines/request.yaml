metadata: {name: job, resourceVersion: "1", generation: 1}
spec:
  provisioningClassName: check-capacity.autoscaling.x-k8s.io
  parameters: {noRetry: "true"}
  podSets: [{podTemplateRef: {name: job}, count: 2}]
template: {spec: {containers: [{name: main, resources: {requests: {cpu: 1}}}]}}
status:
  conditions: [{type: Accepted, status: "True", reason: Accepted, lastTransitionTime: "2030-01-01T00:00:00Z"}]
