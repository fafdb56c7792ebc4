# Goes beside role.yaml. Each rule serves one feature; remove those that you do not use.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ebbtide-extras
rules:
  # Jobs that have secrets. The cluster removes each Secret with its Pod, and Ebbtide never reads one.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  # `checkout`, `artifacts` and `cache`. It allows commands in every Pod of the namespace.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
  # Telling why a Pod is slow to start.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  # `metricsServer: true`
  - apiGroups: [metrics.k8s.io]
    resources: [pods]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ebbtide-extras
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: ebbtide-extras }
subjects:
  - { kind: ServiceAccount, name: ebbtide }
