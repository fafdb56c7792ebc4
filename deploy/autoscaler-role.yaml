# The least rights of the node autoscaler. Those that cluster-autoscaler's own manifest grants include them all.
# To observe, the first four rules are enough.
apiVersion: v1
kind: ServiceAccount
metadata: { name: ebbtide-autoscaler, namespace: kube-system }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: ebbtide-autoscaler }
rules:
  - apiGroups: [""]
    resources: [nodes, pods, namespaces, persistentvolumes, persistentvolumeclaims]
    verbs: [get, list, watch]
  - { apiGroups: [apps], resources: [daemonsets], verbs: [list, watch] }
  - { apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch] }
  - { apiGroups: [storage.k8s.io], resources: [storageclasses, csinodes], verbs: [list, watch] }
  - { apiGroups: [""], resources: [nodes], verbs: [update] }
  - { apiGroups: [""], resources: [pods/eviction, events], verbs: [create] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: ebbtide-autoscaler, namespace: kube-system }
rules:
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create] }
  - {
      apiGroups: [coordination.k8s.io],
      resources: [leases],
      resourceNames: [cluster-autoscaler],
      verbs: [get, update],
    }
  - { apiGroups: [""], resources: [configmaps], verbs: [create, list, watch] }
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cluster-autoscaler-status, cluster-autoscaler-priority-expander]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: ebbtide-autoscaler }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ebbtide-autoscaler }
subjects: [{ kind: ServiceAccount, name: ebbtide-autoscaler, namespace: kube-system }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: ebbtide-autoscaler, namespace: kube-system }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: ebbtide-autoscaler }
subjects: [{ kind: ServiceAccount, name: ebbtide-autoscaler, namespace: kube-system }]
