# What splitting energy among Pods needs. It only reads. Bind it to the server's service account:
#   kubectl create clusterrolebinding ebbtide-energy --clusterrole=ebbtide-energy --serviceaccount=NAMESPACE:NAME
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ebbtide-energy
rules:
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [list, watch]
  - apiGroups: [metrics.k8s.io]
    resources: [nodes, pods]
    verbs: [list]
---
# Bind this too only where there is neither Metrics Server nor Prometheus. It reaches all of the kubelets' API,
# through which its holder can also run commands in any Pod.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ebbtide-energy-kubelets
rules:
  - apiGroups: [""]
    resources: [nodes/proxy]
    verbs: [get]
