# Cut down to what the planner reads: two nodes that are little used, and a Pod that fits on neither.
kind: List
items:
  - kind: Node
    metadata: { name: n1, labels: { pool: small } }
    status: &ready
      allocatable: { cpu: "4", memory: 15Gi, pods: "110" }
      conditions: [{ type: Ready, status: "True" }]
  - kind: Node
    metadata: { name: n2, labels: { pool: small } }
    status: *ready
  - kind: Pod
    metadata:
      {
        name: web-1,
        namespace: shop,
        ownerReferences: &web [{ kind: ReplicaSet, name: web, controller: true }],
      }
    spec: { nodeName: n1, containers: &small [{ resources: { requests: { cpu: "1", memory: 2Gi } } }] }
  - kind: Pod
    metadata: { name: web-2, namespace: shop, ownerReferences: *web }
    spec: { nodeName: n2, containers: *small }
  - kind: Pod
    metadata: { name: report, namespace: shop }
    spec: { containers: [{ resources: { requests: { cpu: "12", memory: 32Gi } } }] }
