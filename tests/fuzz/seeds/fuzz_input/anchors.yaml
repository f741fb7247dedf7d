apiVersion: v1
items:
- &p {metadata: {name: a, labels: {x: on}}, spec: {priority: 0x1_0}}
- <<: [*p]
  metadata: {name: !!str b}
kind: PodList
---
