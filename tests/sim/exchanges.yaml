# Requests, in order, and what both the fake API server (test_server.c) and the real one
# (tests/e2e/test_fake_server.py) must answer. No controller runs. The reply must include `has`, where null asks for
# absence. `version` says whether its resourceVersion is the `same` as the last reply's, or `new`.

# Nodes
- {do: POST /api/v1/nodes, status: 201, body: {metadata: {name: n1, labels: {pool: a}}}}
- {do: POST /api/v1/nodes, status: 409, body: {metadata: {name: n1}}, has: {reason: AlreadyExists}}
- {do: POST /api/v1/nodes, status: 201, body: {metadata: {name: n2}}}
- {do: GET /api/v1/nodes/n3, status: 404, has: {kind: Status, reason: NotFound}}
- {do: "GET /api/v1/nodes?fieldSelector=metadata.name%3Dn2", status: 200, has: {items: [{kind: null, metadata: {name: n2}}]}}
- {do: "GET /api/v1/nodes?fieldSelector=metadata.name%3Dn3", status: 200, has: {items: []}}
- {do: "GET /api/v1/nodes?fieldSelector=spec.nodeName%3Dn1", status: 400}
- {do: "GET /api/v1/nodes?labelSelector=pool", status: 200, has: {items: [{metadata: {name: n1}}]}}
- {do: "GET /api/v1/nodes?labelSelector=pool%20notin%20%28a%29", status: 200, has: {items: [{metadata: {name: n2}}]}}
- do: PATCH /api/v1/nodes/n1
  body: {metadata: {annotations: {a/b: c}}, spec: {unschedulable: true, taints: [{key: one, effect: NoSchedule}]}}
  status: 200
- {do: PATCH /api/v1/nodes/n1, status: 200, body: {spec: {unschedulable: true}}, version: same}
- {do: PATCH /api/v1/nodes/n1, status: 200, body: {status: {nodeInfo: {bootID: ignored}}}, version: same}
- do: PATCH /api/v1/nodes/n1
  strategic: true
  body: {spec: {taints: [{key: two, effect: NoSchedule}]}}
  status: 200
  version: new
  has: {spec: {taints: [{key: two}]}}
- {do: PATCH /api/v1/nodes/n1, status: 409, body: {metadata: {resourceVersion: "1"}}, has: {reason: Conflict}}
- {do: PATCH /api/v1/nodes/n1, status: 422, body: {metadata: {uid: other}}}
- {do: PATCH /api/v1/nodes/n1, status: 422, body: {metadata: {labels: {a: b/c}}}}
- {do: PATCH /api/v1/nodes/n1, status: 422, body: {spec: {taints: [{key: a, effect: NoSchedule}, {key: a, effect: NoSchedule}]}}}
- do: PATCH /api/v1/nodes/n1
  body: {metadata: {annotations: {a/b: null}}, spec: {unschedulable: false, taints: []}}
  status: 200
  has: {metadata: {annotations: null}, spec: {unschedulable: null, taints: null}}

# Binding, and the status of pods
- {do: POST /api/v1/namespaces/default/pods, status: 201, has: {status: {phase: Pending}},
   body: {metadata: {name: a, labels: {app: web}}, spec: &spec {containers: [{name: c, image: i}]}}}
- {do: POST /api/v1/namespaces/default/pods, status: 201, body: {metadata: {name: b, labels: {app: web}}, spec: *spec}}
- {do: POST /api/v1/namespaces/default/pods, status: 201, body: {metadata: {name: c, labels: {app: web}}, spec: *spec}}
- {do: POST /api/v1/namespaces/default/pods, status: 201, body: {metadata: {name: d, labels: {app: web}}, spec: *spec}}
- {do: POST /api/v1/namespaces/default/pods/a/binding, status: 409, body: {metadata: {name: a, uid: other}, target: {name: n1}}}
- {do: POST /api/v1/namespaces/default/pods/a/binding, status: 201, body: {metadata: {name: a, annotations: {a/b: c}}, target: {name: n1}}}
- {do: POST /api/v1/namespaces/default/pods/a/binding, status: 409, body: {metadata: {name: a}, target: {name: n2}}}
- {do: POST /api/v1/namespaces/default/pods/b/binding, status: 201, body: {metadata: {name: b}, target: {name: n2}}}
- {do: POST /api/v1/namespaces/default/pods/c/binding, status: 201, body: {metadata: {name: c}, target: {name: n2}}}
- do: "GET /api/v1/pods?fieldSelector=spec.nodeName%3Dn1%2Cstatus.phase%21%3DFailed"
  status: 200
  has: {items: [{metadata: {name: a, annotations: {a/b: c}}, status: {conditions: [{type: PodScheduled, status: "True"}]}}]}
- {do: PATCH /api/v1/namespaces/default/pods/a/status, status: 422, strategic: true, body: {metadata: {uid: other}}}
- {do: PATCH /api/v1/namespaces/default/pods/a/status, status: 200, has: {status: {conditions: [{type: Ready}]}},
   body: &ready {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}}
- {do: PATCH /api/v1/namespaces/default/pods/b/status, status: 200, strategic: true, body: *ready, has: {status: {conditions: [{}, {}]}}}
- {do: PATCH /api/v1/namespaces/default/pods/c/status, status: 200, body: {status: {phase: Running}}}

# Evictions go by a budget's status, whatever the pods are like.
- do: POST /apis/policy/v1/namespaces/default/poddisruptionbudgets
  body: {metadata: {name: web}, spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}}
  status: 201
- {do: POST /api/v1/namespaces/default/pods/a/eviction, status: 429, body: {metadata: {name: a}},
   has: {details: {causes: [{reason: DisruptionBudget}]}}}
- {do: POST /api/v1/namespaces/default/pods/d/eviction, status: 201, body: {metadata: {name: d}}}
- {do: GET /api/v1/namespaces/default/pods/d, status: 404}
- {do: POST /api/v1/namespaces/default/pods/d/eviction, status: 404, body: {metadata: {name: d}}}
- do: PATCH /apis/policy/v1/namespaces/default/poddisruptionbudgets/web/status
  body: {status: {observedGeneration: 1, disruptionsAllowed: 2, currentHealthy: 3, desiredHealthy: 1, expectedPods: 3}}
  status: 200
- {do: POST /api/v1/namespaces/default/pods/c/eviction, status: 201, body: {metadata: {name: c}}}
- {do: POST /api/v1/namespaces/default/pods/a/eviction, status: 201, body: {metadata: {name: a}, deleteOptions: {dryRun: [All]}}}
- {do: GET /apis/policy/v1/namespaces/default/poddisruptionbudgets/web, status: 200, has: {status: {disruptionsAllowed: 2, disruptedPods: null}}}
- {do: POST /api/v1/namespaces/default/pods/b/eviction, status: 409, body: {metadata: {name: b}, deleteOptions: {preconditions: {uid: other}}}}
- {do: GET /apis/policy/v1/namespaces/default/poddisruptionbudgets/web, status: 200, has: {status: {disruptionsAllowed: 1}}}
- {do: POST /api/v1/namespaces/default/pods/a/eviction, status: 201, body: {metadata: {name: a}}, has: {kind: Status, status: Success}}
- {do: GET /api/v1/namespaces/default/pods/a, status: 200, has: {metadata: {deletionGracePeriodSeconds: 30}}}
- {do: POST /api/v1/namespaces/default/pods/a/eviction, status: 201, body: {metadata: {name: a}}}
- {do: POST /api/v1/namespaces/default/pods/b/eviction, status: 429, body: {metadata: {name: b}}}
- do: POST /apis/policy/v1/namespaces/default/poddisruptionbudgets
  body: {metadata: {name: another}, spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}}
  status: 201
- {do: POST /api/v1/namespaces/default/pods/b/eviction, status: 500, body: {metadata: {name: b}}}
- {do: DELETE /api/v1/namespaces/default/pods/b, status: 409, body: {preconditions: {uid: other}}}
- {do: DELETE /api/v1/namespaces/default/pods/b, status: 200, body: {gracePeriodSeconds: 0}}
- {do: GET /api/v1/namespaces/default/pods/b, status: 404}

# Leases
- {do: PUT /apis/coordination.k8s.io/v1/namespaces/default/leases/l, status: 409, body: {metadata: {name: l, uid: gone}}}
- {do: PUT /apis/coordination.k8s.io/v1/namespaces/default/leases/l, status: 201, body: {metadata: {name: l}, spec: {holderIdentity: a}}}
- {do: PUT /apis/coordination.k8s.io/v1/namespaces/default/leases/l, status: 409, body: {metadata: {name: l, resourceVersion: "1"}}}
- {do: DELETE /apis/coordination.k8s.io/v1/namespaces/default/leases/l, status: 409, body: {preconditions: {resourceVersion: "1"}}}
- {do: DELETE /apis/coordination.k8s.io/v1/namespaces/default/leases/l, status: 200}

# Machines. Only a change of the spec makes a generation.
- {do: GET /apis/cluster.x-k8s.io, status: 200, has: {versions: [{version: v1beta2}]}}
- {do: GET /apis/cluster.x-k8s.io/v1beta2, status: 200, has: {kind: APIResourceList}}
- {do: GET /apis/cluster.x-k8s.io/v1beta1, status: 404}
- {do: GET /apis/machine.example.com, status: 404}
- {do: GET /apis/cluster.x-k8s.io/v1beta2/machinewishes, status: 404}
- do: POST /apis/cluster.x-k8s.io/v1beta2/namespaces/default/machinedeployments
  body: {apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, metadata: {name: g}, spec: {replicas: 1}}
  status: 201
- {do: PATCH /apis/cluster.x-k8s.io/v1beta2/namespaces/default/machinedeployments/g, status: 200,
   body: {metadata: {annotations: {a: b}}}, has: {metadata: {generation: 1}}}
- {do: PATCH /apis/cluster.x-k8s.io/v1beta2/namespaces/default/machinedeployments/g/scale, status: 409,
   body: {metadata: {resourceVersion: "1"}, spec: {replicas: 2}}}
- {do: PATCH /apis/cluster.x-k8s.io/v1beta2/namespaces/default/machinedeployments/g/scale, status: 200,
   body: {spec: {replicas: 2}}, has: {kind: Scale, spec: {replicas: 2}}}
- {do: GET /apis/cluster.x-k8s.io/v1beta2/namespaces/default/machinedeployments/g, status: 200, version: same,
   has: {metadata: {generation: 2}, spec: {replicas: 2}}}
