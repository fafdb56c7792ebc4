# All that a job without secrets or files needs: kubectl apply -n NAMESPACE -f role.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ebbtide
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ebbtide
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, watch, patch, delete]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ebbtide
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: ebbtide }
subjects:
  - { kind: ServiceAccount, name: ebbtide }
