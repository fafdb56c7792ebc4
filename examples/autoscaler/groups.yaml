# ebbtide plan examples/autoscaler/snapshot.yaml --groups examples/autoscaler/groups.yaml
nodeGroups:
  - name: small
    max: 10
    pricePerHour: 0.2
    selector: { pool: small }
    template: { allocatable: { cpu: 4, memory: 15Gi } }
  - name: large
    max: 10
    pricePerHour: 0.7
    selector: { pool: large }
    template: { allocatable: { cpu: 16, memory: 62Gi } }
