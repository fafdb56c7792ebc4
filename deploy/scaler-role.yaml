# What recommending replicas needs. It changes no workload. Bind it to the server's service account:
#   kubectl create clusterrolebinding ebbtide-scaler --clusterrole=ebbtide-scaler --serviceaccount=NAMESPACE:NAME
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ebbtide-scaler
rules:
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list]
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: [get]
  - apiGroups: [energy.ebbtide]
    resources: [energyscalers]
    verbs: [list]
  - apiGroups: [energy.ebbtide]
    resources: [energyscalers/status]
    verbs: [update]
---
# Bind this too for `mode: act`. A RoleBinding limits it to one namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ebbtide-scaler-act
rules:
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [patch]
  - apiGroups: [apps]
    resources: [deployments/scale, statefulsets/scale]
    verbs: [patch]
